"""Modelled fronts: rulesets turn the scopes of walls into quads and copies of meshes."""
