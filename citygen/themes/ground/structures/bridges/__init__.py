"""What carries the surfaces of bridges and keeps traffic on them: decks, parapets, abutments and piers."""

from citygen.themes.ground.structures.bridges.building import bridges

__all__ = ["bridges"]
