"""Buildings on sloping ground: their levels by the street, and ground floors that step with the hill."""
