"""The formats `glb` (one file) and `tiles` (a folder), and the compression that 3D Tiles use too."""
