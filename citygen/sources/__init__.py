"""From files to footprints: readers, tag values, ids, coordinate systems and repair."""
