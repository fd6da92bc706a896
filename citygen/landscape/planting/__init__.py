"""Where trees stand. Each place depends only on its surroundings, so that any cell can be planted alone."""
