"""From any vector layer to the cells of a grid, in parallel and in bounded memory."""
