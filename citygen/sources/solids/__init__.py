"""Buildings that come in 3D: from their faces to a flat footprint, a base and a height."""
