"""Driven streets: their network, and the surfaces of their carriageways."""

from citygen.themes.ground import tags
from citygen.themes.ground.streets import classes
from citygen.themes.ground.streets.building import street_network
from citygen.themes.ground.streets.classes import UNPAVED, Order, are_driven
from citygen.themes.ground.streets.ledges import ledges, off_other_levels
from citygen.themes.ground.streets.network import Network
from citygen.themes.ground.streets.surfaces import are_carriageways, are_stretches, carriageways

SELECTORS = (
    "highway=" + "|".join([*classes.CLASSES, *classes.TURNING_PLACES]),
    "area:highway=" + "|".join(classes.CLASSES),
)
TAGS = (*tags.TAGS, *classes.TAGS)

__all__ = [
    "SELECTORS",
    "TAGS",
    "UNPAVED",
    "Network",
    "Order",
    "are_carriageways",
    "are_driven",
    "are_stretches",
    "carriageways",
    "ledges",
    "off_other_levels",
    "street_network",
]
