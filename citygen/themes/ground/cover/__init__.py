"""Land cover: parks, fields, yards, car parks, pitches and airfields."""

from citygen.themes.ground.cover.classes import SELECTORS, TAGS
from citygen.themes.ground.cover.laying import land_cover

__all__ = ["SELECTORS", "TAGS", "land_cover"]
