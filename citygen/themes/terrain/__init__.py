"""The terrain theme: the ground's heights, and its tiles."""
