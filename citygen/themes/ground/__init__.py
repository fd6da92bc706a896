"""The ground between the buildings: streets, rails, water and land cover, as one mesh for each cell."""
