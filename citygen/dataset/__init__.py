"""The files of a build folder: tiles and tables, written and read."""
