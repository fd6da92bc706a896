"""Guessing the use and the floors of a building from its surroundings. `plan.py` puts the steps in order."""
