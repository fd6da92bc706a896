"""OBJ, FBX and USD, whose materials cannot do all that glTF's can.

`shades` moves tints into materials, and `texture_exporter` lists those materials and writes their images.
"""
