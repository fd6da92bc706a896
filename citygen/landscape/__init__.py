"""Terrain and trees."""
