"""Which layers a build reads, and which objects each one feeds."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from citygen.config.loading import is_default
from citygen.config.models import Config, Object, OwnSource
from citygen.errors import InputError
from citygen.pipeline.inputs import paths_of
from citygen.sources.areas import Area, load_area
from citygen.sources.crs import is_geographic, name_of
from citygen.sources.ids import id_columns, is_openstreetmap
from citygen.sources.layers import Box, Layer, open_file, open_frame
from citygen.sources.tags import PACKED, columns_for

OSM_CREDIT = "© OpenStreetMap contributors (ODbL)"
# The reader's filter looks at outlines, so it must reach well past the area to catch all that it holds.
MARGIN_DEGREES, MARGIN_UNITS = 0.001, 100.0


@dataclass(frozen=True)
class Feed:
    """A layer, and all that is needed to hand its features to objects."""

    layer: Layer
    crs: str
    id_tags: list[str]
    objects: dict[int, Object]  # by their number in the config
    keep_tags: list[str]
    area: Area | None  # both areas are in the layer's CRS
    excluded_area: Area | None
    excluded_ids: list[str]

    def tags_of(self, settings: Object) -> list[str]:
        return list(dict.fromkeys([*settings._tags, *self.keep_tags]))

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag for settings in self.objects.values() for tag in self.tags_of(settings)))

    @property
    def columns(self) -> list[str]:
        return columns_for([*self.tags, *self.id_tags, *id_columns(self.layer.columns)], self.layer.columns)

    @property
    def box(self) -> Box | None:
        if self.area is None:
            return None
        margin = MARGIN_DEGREES if is_geographic(self.crs) else MARGIN_UNITS
        west, south, east, north = self.area.shape.bounds
        return west - margin, south - margin, east + margin, north + margin

    @property
    def identity(self) -> list[object]:
        """All that decides what a scan makes of the layer's rows."""
        objects = [(number, settings.vector_tag, self.tags_of(settings)) for number, settings in self.objects.items()]
        areas = [area and area.shape.wkb_hex for area in (self.area, self.excluded_area)]
        return [str(self.layer), self.crs, self.id_tags, objects, areas, self.excluded_ids]

    @property
    def credit(self) -> str:
        return OSM_CREDIT if is_openstreetmap(self.layer.columns) else ""


def open_areas(config: Config) -> tuple[Area | None, Area | None]:
    """The area to build, and the area to leave out."""
    where = config._document.where
    return (
        load_area(config.area, where("area")) if config.area else None,
        load_area(config.exclude.area, where("exclude", "area")) if config.exclude.area else None,
    )


def open_feeds(source: Any, config: Config, areas: tuple[Area | None, Area | None], warnings: list[str]) -> list[Feed]:
    """One for each layer that an object reads."""

    @cache
    def opened(path: Path | None, layer: str | None, setting: str) -> Layer:
        return open_file(path, layer, setting) if path else open_frame(source)

    @cache
    def areas_in(crs: str) -> list[Area | None]:
        return [area and area.to_crs(crs) for area in areas]

    feeds: dict[tuple[Path | None, str], Feed] = {}
    for number, settings in enumerate(config.objects):
        own, place = _source_of(config, number)
        paths: list[Path | None] = [*paths_of(source, config, number)]
        for path in paths or [None]:
            layer = opened(path, own.layer, place["layer"])
            crs, key = _crs_of(layer, own.crs, place["crs"]), (path and path.resolve(), layer.name)
            area, excluded = areas_in(crs)
            feed = feeds.get(key) or Feed(
                layer, crs, own.id_tag, {}, config.keep_tags, area, excluded, config.exclude.ids
            )
            if (crs, own.id_tag) != (feed.crs, feed.id_tags):
                where = config._document.where("objects", number, "source")
                raise InputError(
                    f"{where}: an earlier object reads {layer} with another crs or id_tag. Make them agree."
                )
            feeds[key] = replace(feed, objects=feed.objects | {number: settings})
    if is_default(config) and not any({"building", *PACKED} & set(feed.layer.columns) for feed in feeds.values()):
        warnings.append(f'{next(iter(feeds.values())).layer} has no "building" tag, so all its polygons are built.')
        everything = {0: config.objects[0].model_copy(update={"vector_tag": []})}
        return [replace(feed, objects=everything) for feed in feeds.values()]
    return list(feeds.values())


def _source_of(config: Config, number: int) -> tuple[OwnSource, dict[str, str]]:
    """An object's source settings, and where each is set. Only a path of its own stops it inheriting."""
    own, where = config.objects[number].source or OwnSource(), config._document.where
    inherited = {} if own.path else config.source.model_dump(exclude=own.model_fields_set)
    places = {
        key: where("source", key) if key in inherited else where("objects", number, "source", key)
        for key in OwnSource.model_fields
    }
    return own.model_copy(update=inherited), places


def _crs_of(layer: Layer, setting: str | None, where: str) -> str:
    try:
        return name_of(setting or layer.crs or "")
    except ValueError as error:
        if setting:
            raise InputError(f"{where}: {error}") from None
        raise InputError(
            f"{layer}: does not say where on Earth it is. Set source.crs in a config, such as EPSG:4326 for degrees."
        ) from None
