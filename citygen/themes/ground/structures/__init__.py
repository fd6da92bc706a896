"""What is built over and under the ground: bridges and tunnels."""
