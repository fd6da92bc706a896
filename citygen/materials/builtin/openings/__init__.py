"""Windows and doors, their glass, and the rooms behind it."""
