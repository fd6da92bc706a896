"""Massing: from footprints, tags and settings to each building's heights, roof, materials and meshes."""
