"""Terrain and trees as two more objects of a build.

`landscape` opens them, with the trees that `mapped` reads and `planting` lays out. `orders` fingerprints their cells,
and `ground` and `woods` make one.
"""
