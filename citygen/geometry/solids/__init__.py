"""Each building as a closed volume, for collision and CityJSON."""
