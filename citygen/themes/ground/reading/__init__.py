"""From vector layers to the `Site` of each cell.

query.py      opens the layers that the config's keys name
scanning.py   selects their features, with OpenStreetMap's tags
columns.py    translates a user's columns to those tags, with `classes.py` and `overture.py`
shapes.py     tells a closed line from an area, and splits features into valid parts
spilling.py   hands each part to the cells that it comes near
sites.py      makes a cell's `Site` from its spilled rows
"""
