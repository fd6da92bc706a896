"""Turn GIS footprints into a textured, tiled 3D city.

>>> city = citygen.build("osm.gpkg", "config.yaml", out="city")  # doctest: +SKIP

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citygen.errors import CitygenError

if TYPE_CHECKING:
    from citygen.api import build, fit_panels, open, plan, terrain, terrain_panel
    from citygen.city import City
    from citygen.config.models import Config

__all__ = ["City", "CitygenError", "Config", "build", "fit_panels", "open", "plan", "terrain", "terrain_panel"]

# Imported on first use, so that `citygen --help` is quick.
_HOMES = dict.fromkeys(__all__, "api") | {"City": "city", "Config": "config.models"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("citygen")
    if name in _HOMES:
        return getattr(import_module(f"citygen.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'citygen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
