"""Point clouds in LAS and LAZ files, as a surface to measure buildings from.

`files` finds them, `las` reads them with laspy, and `placing` gives each its CRS and units. `blocks` stores a file's
points by place, from where `cloud` reads any window of them.
"""
