"""Trees, grown from a stack of components in YAML."""

from citygen.landscape.trees.loading import SPECIES
from citygen.landscape.trees.species import Species, Tree, load_species

__all__ = ["SPECIES", "Species", "Tree", "load_species"]
