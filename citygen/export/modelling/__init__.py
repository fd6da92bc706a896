"""OBJ, FBX and USD, whose materials cannot do all that glTF's can.

`shades` moves tints into materials, and the `shelf` lists those and writes their images.
"""
