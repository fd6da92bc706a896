"""One `glb`, or a folder of `tiles`. `documents` picks the writer, which 3D Tiles use too."""
