"""From footprints and heights to triangles. Pure functions over arrays; no files."""
