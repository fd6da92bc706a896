"""The trees, rows and woods that a config's sources select."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Ints, Shapes
from citygen.config.fields import Selector
from citygen.config.models import Config
from citygen.config.planting import BROADLEAVED, TALLEST, TreeSource
from citygen.errors import InputError, plural, suggest
from citygen.hashing import hash_text
from citygen.pipeline.feeds import OSM_CREDIT
from citygen.sources.columns import match_columns, renamed
from citygen.sources.crs import DEGREES, Projection, name_of
from citygen.sources.database import Database
from citygen.sources.ids import ID_COLUMNS, is_openstreetmap, make_unique, read_ids
from citygen.sources.paths import expand
from citygen.sources.readers.frames import open_frame
from citygen.sources.readers.layer import WKB, Layer, OpenRequest
from citygen.sources.readers.opening import list_entries
from citygen.sources.tags import PACKED, first_value, read_tag
from citygen.sources.values import are_selected, read_heights
from citygen.themes.trees.stands import MAPPED

MIXED_WOOD = ["pine", "pine", "birch", "oak"]
OSM_TYPES = {"points": "node/", "lines": "way/"}  # by GDAL's layer


@dataclass
class Mapped:
    """Rows of MAPPED, in batches, each with its shapes and their CRS."""

    choices: list[list[str]] = field(default_factory=list)  # of species, by name or path
    batches: list[tuple[pa.Table, Shapes, str]] = field(default_factory=list)
    credit: str = ""
    warnings: list[str] = field(default_factory=list)

    def choice(self, species: list[str]) -> int:
        if species not in self.choices:
            self.choices.append(species)
        return self.choices.index(species)

    def projected(self, crs: str, excluded: list[str]) -> tuple[pa.Table, Shapes]:
        """One row for each point, line and polygon, with an id of its own. What cannot be placed is warned of."""
        rows = pa.concat_tables([MAPPED.empty_table(), *(table for table, _, _ in self.batches)])
        moved = (shapely.transform(one, Projection(own, crs).apply, interleaved=False) for _, one, own in self.batches)
        shapes = np.concatenate([np.empty(0, object), *moved])
        is_wanted = ~pc.is_in(rows["id"], pa.array(excluded, pa.string())).to_numpy()
        rows, shapes = rows.filter(is_wanted), shapes[is_wanted]
        shapes[~(np.abs(shapely.bounds(shapes)) < 1e8).all(axis=1)] = None
        parts, owner = shapely.get_parts(shapely.make_valid(shapes, method="structure"), return_index=True)
        parts, inner = shapely.get_parts(parts, return_index=True)
        parts, owner = parts[~shapely.is_empty(parts)], owner[inner][~shapely.is_empty(parts)]
        if len(lost := np.setdiff1d(np.arange(len(rows)), owner)):
            self.warnings.append(
                f"trees: left out {plural(len(lost), 'feature')} whose geometry is missing or broken, "
                f"such as {rows['id'][lost[0]]}. Mend them, or list them in exclude.ids."
            )
        rows = rows.take(owner).combine_chunks()
        names = hash_text(rows["id"].combine_chunks())
        _, kind, counts = np.unique(names, return_inverse=True, return_counts=True)
        if (repeats := counts[kind] > 1).any():
            hashes = hash_text(pa.array(shapely.to_wkb(parts), pa.binary()))
            rows = rows.set_column(0, "id", make_unique(rows["id"].combine_chunks(), repeats, hashes, hashes))
            first = np.unique(hash_text(rows["id"].combine_chunks()), return_index=True)[1]  # twins count once
            rows, parts = rows.take(first), parts[first]
        order = pc.sort_indices(rows["id"]).to_numpy()
        return rows.take(order), parts[order]

    def named(self, ids: list[str]) -> set[str]:
        """Those of the ids that a feature has."""
        wanted = pa.array(ids, pa.string())
        return {
            one for rows, _, _ in self.batches for one in rows["id"].filter(pc.is_in(rows["id"], wanted)).to_pylist()
        }

    @property
    def median_lonlat(self) -> tuple[str, float, float] | None:
        """The first batch's CRS, with its median longitude and latitude."""
        for _, shapes, crs in self.batches:
            places = np.array(Projection(crs, DEGREES).apply(*shapely.bounds(shapes)[:, :2].T))
            if (known := np.isfinite(places).all(axis=0)).any():
                longitude, latitude = np.median(places[:, known], axis=1)
                return crs, longitude, latitude
        return None


def read_mapped(source: Any, config: Config, scratch: Path) -> Mapped:
    """Each layer is read once. A feature belongs to the first source that selects it."""
    assert config.trees
    mapped, where = Mapped(), config._document.where
    sources, by_layer = config.trees._sources, defaultdict[tuple[object, ...], list[int]](list)
    for species in sorted(
        [BROADLEAVED, MIXED_WOOD, *config.trees._names.values(), *(one.species or [] for one in sources)]
    ):
        mapped.choice(species)  # now, so that their numbers do not follow the order of the rows
    layers: dict[tuple[object, ...], tuple[Layer, str]] = {}
    for number, one in enumerate(sources):
        try:
            for layer in _layers(one, source, config, scratch / f"trees-{number}"):
                crs = one.crs or (None if one.path else config.source.crs) or layer.crs or ""
                key: tuple[object, ...] = layer.label, layer.name, crs
                layers.setdefault(key, (layer, crs))
                by_layer[key].append(number)
        except InputError as error:
            raise InputError(f"{where('trees')}: {error}") from None
    for key, (layer, crs) in layers.items():
        for rows, shapes in _read(layer, {at: sources[at] for at in by_layer[key]}, config.trees._names, mapped):
            try:
                mapped.batches.append((rows, shapes, name_of(crs)))
            except ValueError as error:
                fault = f"crs: {error}" if crs else f"the CRS of {layer} is unknown. Set `crs`, such as EPSG:4326."
                raise InputError(f"{where('trees')}: {fault}") from None
            mapped.credit = OSM_CREDIT if is_openstreetmap(layer.columns) else mapped.credit
    found = {number for rows, _, _ in mapped.batches for number in pc.unique(rows["growth"]).to_pylist()}
    mapped.warnings += [
        f"{where('trees')}: {' or '.join(one.vector_tag) or 'a source'} selects nothing in {one.path or 'the source'}. "
        "Check its `path`, `layer` and `vector_tag`."
        for number, one in enumerate(sources)
        if number not in found
    ]
    return mapped


def _layers(settings: TreeSource, source: Any, config: Config, scratch: Path) -> Iterator[Layer]:
    source = settings.path or source
    if source is None:
        raise InputError("there is no SOURCE to read trees from. Give each source a `path`, or set `forest: true`.")
    if not (settings.path or settings.layer or settings.vector_tag):
        raise InputError("a source would plant every feature of SOURCE. Give it a `vector_tag`, `layer` or `path`.")
    if isinstance(source, Database):
        from citygen.sources.readers.postgis import open_postgis

        yield open_postgis(source, settings.layer or config.source.layer, "layer")
    elif not isinstance(source, Path):
        yield open_frame(source)
    else:
        paths = expand(source, config._area_files)
        entries = [
            pair
            for path in paths
            for pair in list_entries(OpenRequest(path, path.absolute(), scratch, wants_points=True)).items()
        ]
        if settings.layer and settings.layer not in dict(entries):
            hint = suggest(settings.layer, dict(entries), listing="Its layers are")
            raise InputError(f'{source} has no layer "{settings.layer}".{hint}')
        yield from (entry.open() for name, entry in entries if settings.layer in (None, name))


def _read(
    layer: Layer, sources: dict[int, TreeSource], names: dict[str, list[str]], mapped: Mapped
) -> Iterator[tuple[pa.Table, Shapes]]:
    selecting = {Selector.parse(text).key for one in sources.values() for text in one.vector_tag}
    describing = {tag for one in sources.values() for tag in (*one.species_tag, *one.height_tag)}
    matches = match_columns([*sorted(selecting | describing), *ID_COLUMNS, *PACKED], layer.columns)
    if all(one.vector_tag for one in sources.values()) and not matches.keys() & {*selecting, *PACKED}:
        return
    if not matches.keys() & {*PACKED}:
        mapped.warnings += _absent_tags(layer, [one for one in sources.values() if one.path], matches.keys())
    for batch in (renamed(batch, matches) for batch in layer.batches(list(dict.fromkeys(matches.values())), None)):
        tags, is_free = {tag: read_tag(batch, tag) for tag in selecting}, np.ones(len(batch), bool)
        for number, one in sources.items():
            taken: Bools = is_free & (are_selected(one.vector_tag, tags, len(batch)) | (not one.vector_tag))
            is_free &= ~taken
            if len(own := batch.filter(taken)):
                shapes = shapely.from_wkb(own.column(WKB).to_numpy(zero_copy_only=False), on_invalid="fix")
                yield _rows(own, shapes, layer, number, one, names, mapped), shapely.force_2d(shapes)


def _absent_tags(layer: Layer, sources: list[TreeSource], present: Set[str]) -> Iterator[str]:
    """A warning for each key that the user set, and that names no column."""
    for one in sources:
        for key in sorted(one.model_fields_set & {"species_tag", "height_tag"}):
            if (tags := getattr(one, key)) and present.isdisjoint(tags):
                hint = suggest(tags[0], layer.columns, listing="Its columns are")
                yield f'trees: {key}: {layer} has no column "{tags[0]}".{hint}'


def _rows(
    batch: pa.RecordBatch,
    shapes: Shapes,
    layer: Layer,
    number: int,
    source: TreeSource,
    names: dict[str, list[str]],
    mapped: Mapped,
) -> pa.Table:
    count, dimensions = len(batch), shapely.get_dimensions(shapes)
    tags = {tag: read_tag(batch, tag) for tag in (*source.species_tag, *source.height_tag)}
    ids = read_ids(batch, [], layer.name, hash_text(batch.column(WKB)))
    if "osm_id" in batch.schema.names and layer.name in OSM_TYPES:
        ids = pc.binary_join_element_wise(OSM_TYPES[layer.name], ids, "")
    usual = [mapped.choice(source.species or own) for own in (BROADLEAVED, MIXED_WOOD)]
    choice: Ints = np.where(dimensions == 2, usual[1], usual[0])
    for tag in reversed(source.species_tag):
        values = tags[tag].dictionary_encode()
        found = (
            names.get(text.casefold()) or names.get(text.casefold().split()[0])
            for text in values.dictionary.to_pylist()
        )
        named = np.array([*(mapped.choice(species) if species else -1 for species in found), -1])
        own = named[values.indices.fill_null(-1).to_numpy()]
        choice = np.where(own >= 0, own, choice)
    texts = first_value(tags, source.height_tag, count)
    heights = read_heights(texts, least=0.2, most=TALLEST)
    category, bad = first_value(tags, source.species_tag, count), pc.if_else(heights.unusable, texts, None)
    return pa.table(
        [ids, np.full(count, number), choice, heights.values, category, bad, dimensions == 0, dimensions == 2],
        MAPPED.names,
    ).cast(MAPPED)
