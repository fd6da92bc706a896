"""Tunnels: their floors, their lining, and the portals that open the ground."""
