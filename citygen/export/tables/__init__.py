"""The table of buildings as GeoPackage, GeoParquet or CSV, written one tile at a time."""
