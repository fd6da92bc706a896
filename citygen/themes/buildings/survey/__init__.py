"""Measures buildings from a surface model or a point cloud.

`sampling` gathers the samples on each footprint, and `facets` finds the planes among them. `levels` divides a footprint
with the help of `cutting`, and `fitting` tries the roofs of `forms` on each of the `pieces`. `measuring` joins these
into a table of `columns`, which `step` makes for each cell.

When the cell is built, `precedence` weighs that table against the tags, and `parts` adds a row for each piece.
"""
