"""The heights of streets and rails, and of the land that is cut and filled to meet them."""
