"""A module for each format. Each reader gives a `Layer`, and `opening.py` picks the reader for a file."""
