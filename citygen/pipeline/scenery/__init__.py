"""Terrain and trees as two more objects of a build.

`landscape` opens them, with the trees that `mapped` reads, and `orders` fingerprints their cells. `ground` and `woods`
make a cell.
"""
