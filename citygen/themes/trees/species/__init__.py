"""Trees, grown from a stack of components in YAML."""

from citygen.themes.trees.species.loading import SPECIES
from citygen.themes.trees.species.species import Species, Tree, load_species

__all__ = ["SPECIES", "Species", "Tree", "load_species"]
