"""Measures buildings from a surface model or a point cloud.

`sampling` gathers the samples on each footprint, and `facets` finds the planes among them. `levels` divides a footprint
with the help of `cutting`, and `fitting` tries the roofs of `forms` on each piece. `measuring` joins these into a
table, which `step` makes for each cell. `parts` adds the pieces to a cell's rows.
"""
