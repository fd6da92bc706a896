"""Which columns of a layer hold floors, heights and levels, judged by their names and their values."""
