"""From tags and settings to one row per building: floors, heights, bands and materials."""
