"""Layers that are not built, but shape the buildings: streets, passages, and the places of attachments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from citygen.arrays import Floats, widened
from citygen.config.fields import LayerSelection
from citygen.config.models import Config
from citygen.dataset.tables import TAG
from citygen.errors import InputError, suggest
from citygen.facades.wall_names import STREET_REACH
from citygen.partition.extents import Extents
from citygen.partition.features import FeatureLayer, FeatureQuery
from citygen.partition.results import Partition
from citygen.partition.spill import CellRows, boxes_of, each_spill, read_rows
from citygen.sources.tags import first_value
from citygen.themes.buildings.fronting import read_roads, roads_near
from citygen.themes.buildings.massing import passages
from citygen.themes.buildings.massing.passages import PassageWays
from citygen.themes.buildings.massing.placement import OverlayFeatures
from citygen.themes.planning import PlanContext

PASSAGES = "passages"
SPLIT_LENGTH = 250.0  # shorter than a cell of buildings, so that an edited street makes few of those stale


class OverlayQuery(FeatureQuery):
    """For the streets, or for one layer of attachments."""

    is_built = False


class PassageQuery(OverlayQuery):
    """For the ways that pass through buildings. A source need not have any."""

    def _fitting(self, types: dict[str, str], source: Path) -> list[str]:
        """Each layer that may have lines, but for OpenStreetMap's relations, whose members are ways of their own."""
        others = (name for name, kind in types.items() if not kind.startswith(("Point", "MultiP", "Polygon")))
        return [name for name in others if name not in ("multilinestrings", "other_relations")]

    def warnings(self, found: Partition) -> Iterator[str]:
        """None, since the ground tells of the same ways."""
        yield from ()

    def open(self, source: Any, config: Config, scratch: Path) -> list[FeatureLayer]:
        return [replace(layer, excluded_ids=config.exclude.ids) for layer in super().open(source, config, scratch)]


class OverlayRows(NamedTuple):
    """The rows of the overlays near one cell of buildings."""

    streets: Sequence[CellRows] = ()
    name_tags: Sequence[str] = ()
    points: Sequence[tuple[bool, Sequence[CellRows]]] = ()  # for each layer of attachments, with whether they are solid
    roads: Sequence[CellRows] = ()  # the ground's rows, in place of `streets`


def overlay_queries(config: Config) -> list[OverlayQuery]:
    """One for the streets, if the config has them, and one for each layer of attachments."""
    where, streets = config._document.where, config.streets
    layers = [("streets", where("streets"), streets, 1, streets.name_tag)] if streets else []
    layers += [(f"points-{at}", where("attachments", at), one, 0, []) for at, one in enumerate(config.attachments)]  # type: ignore[misc]
    return [
        OverlayQuery(name=name, where=at, selections=[one], dimension=dimension, tags=tags, split_length=SPLIT_LENGTH)
        for name, at, one, dimension, tags in layers
    ]


def passage_queries(config: Config) -> list[PassageQuery]:
    """One, if the config has roads."""
    if not config.roads:
        return []
    selections = [
        LayerSelection.model_construct(path=one.path, layer=one.layer, crs=one.crs, vector_tag=passages.SELECTORS)
        for one in config.roads
    ]
    shared: dict[str, Any] = {"name": PASSAGES, "where": config._document.where("roads"), "split_length": SPLIT_LENGTH}
    return [PassageQuery(selections=selections, dimension=1, tags=passages.TAGS, **shared)]


def passages_near(buildings: Extents, context: PlanContext) -> dict[int, tuple[CellRows, ...]]:
    """By the key of each cell of buildings that a passage may reach, the rows of those ways."""
    found = context.partitions[PASSAGES]
    if not (cells := {one.key: one for one in found.cells(context.workers)}):
        return {}
    near = zip(
        buildings.keys.tolist(),
        Extents.of(found.spills).meeting(widened(buildings.boxes, passages.WIDEST)),
        strict=True,
    )
    return {key: tuple(cells[one] for one in own) for key, own in near if own}


def read_passage_ways(near: list[CellRows]) -> PassageWays | None:
    """The ways in these rows, in an order that depends only on themselves."""
    if not near:
        return None
    rows = read_rows(near)
    rows = rows.take(np.argsort(rows["shape"].to_numpy(), kind="stable"))
    lines = shapely.from_wkb(rows["wkb"].to_numpy(zero_copy_only=False))
    return PassageWays.of(lines, {tag: rows[TAG + tag] for tag in passages.TAGS})


def overlays_near(boxes: Floats, context: PlanContext) -> list[OverlayRows]:
    """For each box (n, 4), the rows that the buildings in it can meet."""
    config = context.config
    near = [_cells_near(query, boxes, context) for query in overlay_queries(config)]
    streets, tags = (near.pop(0), config.streets.name_tag) if config.streets else ([[]] * len(boxes), [])
    roads = roads_near(boxes, context) if config.roads and not config.streets else [[]] * len(boxes)
    are_solid = [one.collision for one in config.attachments]
    return [
        OverlayRows(lines, tags, list(zip(are_solid, points, strict=True)), ground)
        for lines, ground, *points in zip(streets, roads, *near, strict=True)
    ]


def count_points(context: PlanContext) -> int:
    """How many distinct points the layers of attachments have."""
    layers = (context.partitions[one.name].spills for one in overlay_queries(context.config) if not one.dimension)
    return sum(len(np.unique(np.concatenate([rows["shape"] for rows in each_spill(one)]))) for one in layers)


def read_overlays(cells: list[OverlayRows]) -> OverlayFeatures:
    """The streets and points near some cells, each once."""
    streets, tags = set[tuple[bytes, str]](), list(cells[0].name_tags)
    if near := [rows for cell in cells for rows in cell.streets]:
        rows = read_rows(near)
        names = first_value({tag: rows[TAG + tag] for tag in tags}, tags, len(rows)).fill_null("")
        streets.update(zip(rows["wkb"].to_pylist(), names.to_pylist(), strict=True))
    if near := [rows for cell in cells for rows in cell.roads]:
        streets.update(read_roads(near))
    points = []
    for layer in zip(*(cell.points for cell in cells), strict=True):
        near = [rows for _, own in layer for rows in own]
        points.append((layer[0][0], np.unique(boxes_of(read_rows(near))[:, :2], axis=0) if near else np.empty((0, 2))))
    return OverlayFeatures([line for line, _ in sorted(streets)], [name for _, name in sorted(streets)], points)


def _cells_near(query: OverlayQuery, boxes: Floats, context: PlanContext) -> list[list[CellRows]]:
    found, layers = context.partitions[query.name], context.layers_of(query.name)
    if not (cells := {one.key: one for one in found.cells(context.workers)}):
        what = (
            f"no {'line' if query.dimension else 'point'} in {layers[0].layer if layers else query.selections[0].path}"
        )
        raise InputError(f"{query.where}: selects {what}. Check `layer`, `vector_tag` and `crs`.")
    if query.tags and not any(found.counts["tag", tag] for tag in query.tags):
        hint = suggest(query.tags[0], layers[0].layer.columns)
        raise InputError(f'{query.where}: no selected line has the tag "{query.tags[0]}".{hint}')
    near = Extents.of(found.spills).meeting(widened(boxes, STREET_REACH if query.dimension else 0))
    return [[cells[key] for key in own] for own in near]
