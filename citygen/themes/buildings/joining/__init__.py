"""The config's `join`: tables whose columns become tags of the footprints."""
