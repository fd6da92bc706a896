"""Which layers a build reads, and which objects each one feeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from citygen.config.loading import is_default
from citygen.config.models import Config
from citygen.config.objects import Z_TAG, Object, OwnSource
from citygen.errors import InputError, some
from citygen.parallel.workers import Workers
from citygen.pipeline.inputs import paths_of
from citygen.sources.areas import Area, load_area
from citygen.sources.columns import match_columns, renamed
from citygen.sources.crs import is_geographic, name_of
from citygen.sources.database import Database
from citygen.sources.ids import ID_COLUMNS, is_openstreetmap
from citygen.sources.readers.frames import open_frame
from citygen.sources.readers.layer import Box, Layer, OpenRequest
from citygen.sources.readers.opening import open_file
from citygen.sources.readers.part_lines import PartLines, lines_beside
from citygen.sources.tags import PACKED

SELECTING = ("vector_tag", "part_tag", "parent_tag")
OSM_CREDIT = "© OpenStreetMap contributors (ODbL)"
# The reader's filter looks at outlines, so it must reach well past the area to catch all that it holds.
MARGIN_DEGREES, MARGIN_UNITS = 0.001, 100.0
PARTS_REACH = 10  # times as far, for the parts of a building in the area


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
    has_only_parts: bool = False

    def steady_tags_of(self, settings: Object) -> list[str]:
        return list(dict.fromkeys([*settings._basic_tags, *self.keep_tags]))

    def optional_tags_of(self, settings: Object) -> list[str]:
        """Those that a table stores only if one of its features has them."""
        steady = self.steady_tags_of(settings)
        return [tag for tag in settings._tags if tag not in steady]

    def tags_of(self, settings: Object) -> list[str]:
        return self.steady_tags_of(settings) + self.optional_tags_of(settings)

    @property
    def readable_tags(self) -> list[str]:
        """Without the optional tags that the layer has no room for."""
        steady = {tag for settings in self.objects.values() for tag in self.steady_tags_of(settings)}
        columns = self.matches.keys()
        return [tag for tag in self.tags if tag in (*steady, *columns, Z_TAG) or columns & PACKED]

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag for settings in self.objects.values() for tag in self.tags_of(settings)))

    @property
    def selecting_tags(self) -> set[str]:
        return {tag for settings in self.objects.values() for key in SELECTING for tag in settings._named_tags[(key,)]}

    @property
    def matches(self) -> dict[str, str]:
        """The column that each tag is read from, where it has one."""
        tags = self.tags
        found = match_columns([*tags, *self.id_tags, *ID_COLUMNS, *PACKED], self.layer.columns)
        steady = {*self.id_tags, *(tag for one in self.objects.values() for tag in self.steady_tags_of(one))}
        # Of two optional spellings, such as roof:shape and roof_shape, only the column's own reads it.
        return {tag: column for tag, column in found.items() if tag == column or tag in steady or column not in tags}

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows that may be in the area, with each column under its tag's name."""
        matches = self.matches
        return (
            renamed(batch, matches) for batch in self.layer.batches(list(dict.fromkeys(matches.values())), self.box)
        )

    @property
    def box(self) -> Box | None:
        if self.area is None:
            return None
        margin = MARGIN_DEGREES if is_geographic(self.crs) else MARGIN_UNITS
        margin *= PARTS_REACH if any(settings._has_parts for settings in self.objects.values()) else 1
        west, south, east, north = self.area.shape.bounds
        return west - margin, south - margin, east + margin, north + margin

    @property
    def identity(self) -> list[object]:
        """All that decides what a scan makes of the layer's rows."""
        objects = [
            (
                number,
                [getattr(settings, key) for key in SELECTING],
                self.steady_tags_of(settings),
                self.tags_of(settings),
            )
            for number, settings in self.objects.items()
        ]
        areas = [area and area.shape.wkb_hex for area in (self.area, self.excluded_area)]
        return [str(self.layer), self.crs, self.id_tags, objects, areas, self.excluded_ids, self.has_only_parts]

    @property
    def credit(self) -> str:
        return OSM_CREDIT if is_openstreetmap(self.layer.columns) else ""


def open_areas(config: Config, scratch: Path) -> tuple[Area | None, Area | None]:
    """The area to build, and the area to leave out."""
    where = config._document.where
    return (
        load_area(config.area, where("area"), scratch / "area") if config.area else None,
        load_area(config.exclude.area, where("exclude", "area"), scratch / "exclude") if config.exclude.area else None,
    )


def open_feeds(
    source: Any,
    config: Config,
    areas: tuple[Area | None, Area | None],
    scratch: Path,
    workers: Workers,
    warnings: list[str],
) -> list[Feed]:
    """One for each layer that an object reads."""

    @cache
    def areas_in(crs: str) -> list[Area | None]:
        return [area and area.to_crs(crs) for area in areas]

    feeds: dict[tuple[object, ...], Feed] = {}
    for number, path, layer in _layers(source, config, scratch, workers, warnings):
        own, place = _source_of(config, number)
        crs, key = _crs_of(layer, own.crs, place["crs"]), (path and path.resolve(), layer.name, type(layer))
        area, excluded = areas_in(crs)
        warnings += layer.assumptions(crs_is_set=bool(own.crs)) if key not in feeds else []
        choice = area, excluded, config.exclude.ids, isinstance(layer, PartLines)
        feed = feeds.get(key) or Feed(layer, crs, own.id_tag, {}, config.keep_tags, *choice)
        if (crs, own.id_tag) != (feed.crs, feed.id_tags):
            where = config._document.where("objects", number, "source")
            raise InputError(f"{where}: an earlier object reads {layer} with another crs or id_tag. Make them agree.")
        feeds[key] = replace(feed, objects=feed.objects | {number: config.objects[number]})
    if is_default(config) and not any({"building", *PACKED} & feed.matches.keys() for feed in feeds.values()):
        everything = {0: config.objects[0].model_copy(update={"vector_tag": []})}
        return [replace(feed, objects=everything) for feed in feeds.values()]
    return list(feeds.values())


def _layers(
    source: Any, config: Config, scratch: Path, workers: Workers, warnings: list[str]
) -> Iterator[tuple[int, Path | None, Layer]]:
    """Each object's number with each of its files and layers. Workers open the files, which can mean unpacking."""
    openings: dict[tuple[object, ...], OpenRequest] = {}
    wanted: list[list[OpenRequest]] = []
    for number in range(len(config.objects)):
        own, place = _source_of(config, number)
        wanted.append([])
        for path in (paths := paths_of(source, config, number)):
            folder = scratch / f"source-{len(openings)}"
            opening = OpenRequest(
                path, path.absolute(), folder, own.layer, place["layer"], own.engine, own.encoding, len(paths) > 1
            )
            wanted[-1].append(openings.setdefault((path, own.layer, own.engine, own.encoding), opening))
    opened = dict(workers.map(_open, list(openings.values())))
    if passed := sorted({str(opening.path) for opening, layers in opened.items() if not layers}):
        warnings.append(f"passed over {some(passed)}, with no layer of polygons.")
    for number, files in enumerate(wanted):
        if files and not any(opened[opening] for opening in files):
            raise InputError(f"{some(passed)}: none has a layer of polygons. Give a source of building footprints.")
        yield from ((number, opening.path, layer) for opening in files for layer in opened[opening])
        if config.objects[number].part_tag:
            beside = ((one.path, lines_beside(layer, one)) for one in files for layer in opened[one])
            yield from ((number, path, lines) for path, lines in beside if lines)
        if not files and isinstance(source, Database):
            from citygen.sources.readers.postgis import open_postgis

            own, place = _source_of(config, number)
            yield number, None, open_postgis(source, own.layer, place["layer"])
        elif not files:
            yield number, None, open_frame(source)


def _open(opening: OpenRequest) -> tuple[OpenRequest, list[Layer]]:
    return opening, open_file(opening)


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
