"""A spill's rows as features: named, repaired, grouped, and those that can be built massed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Hashes, Ints
from citygen.config.shaping import Override
from citygen.dataset.tables import TAG
from citygen.geometry.covers import Volumes
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text
from citygen.pipeline.extents import are_in_reach
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.selection import Kind
from citygen.problems import Problems
from citygen.sources.ids import make_unique
from citygen.sources.repair import load_footprints
from citygen.sources.values import without_codes
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.buildings import Buildings, mass


class Names(NamedTuple):
    """What is known of some cells' ids."""

    repeated: Hashes
    overrides: Mapping[str, Override]


class Features(NamedTuple):
    rows: pa.RecordBatch  # by key, and then by id
    problems: Problems
    footprints: Footprints  # with no polygon where a row is skipped
    built: Ints  # the rows of `buildings`
    buildings: Buildings

    @property
    def is_part(self) -> Bools:
        """(rows,) Those that are counted apart from the features."""
        kinds, has_parent = _column(self.rows, "kind"), _column(self.rows, "parent") != 0
        return (kinds == Kind.PART) | ((kinds == Kind.NAMING) & has_parent)

    def volumes(self, recipe: Recipe) -> Volumes:
        owner = int(hash_text(pa.array([recipe.name]))[0] >> np.uint64(1))
        return self.buildings.volumes(owner, are_in_reach(self.rows)[self.built])


def read_features(rows: pa.RecordBatch, names: Names, recipe: Recipe) -> Features:
    settings = recipe.settings
    rows, problems = _in_id_order(rows, names.repeated)
    footprints = load_footprints(rows.column("wkb"), recipe.projections, rows.column("projection").to_numpy(), problems)
    contents, keys = (rows.column(name).to_numpy() for name in ("contents", "key"))
    is_twin = np.append(False, (contents[1:] == contents[:-1]) & (keys[1:] == keys[:-1]))  # as where extracts overlap
    footprints = _skip(footprints, is_twin, "the same feature twice", problems)

    tags = {name: without_codes(rows.column(TAG + name), settings.missing_values) for name in settings._tags}
    everyone = np.arange(len(rows))
    facts = AttributeResolver(
        settings, tags, _overrides(rows.column("id"), names.overrides), everyone, everyone, problems
    )
    footprints = _skip(footprints, facts.flag("underground", settings.underground_tag), "underground", problems)

    built = np.flatnonzero(footprints.polygon_counts)
    ids, standing = rows.column("id").take(built), footprints if len(built) == len(rows) else footprints.take(built)
    tags = tags if len(built) == len(rows) else {name: tag.take(built) for name, tag in tags.items()}
    root = _roots(contents[built], _column(rows, "parent")[built])
    facts = AttributeResolver(settings, tags, _overrides(ids, names.overrides), root, built, problems)
    is_whole = _column(rows, "kind")[built] == Kind.BOTH
    return Features(
        rows,
        problems,
        footprints,
        built,
        mass(facts, standing, hash_text(ids), is_whole, recipe.catalogue, recipe.crs, recipe.dem),
    )


def _column(rows: pa.RecordBatch, name: str) -> np.ndarray:
    """One that only parts need."""
    return rows.column(name).fill_null(0).to_numpy() if name in rows.schema.names else np.zeros(len(rows), np.uint64)


def _in_id_order(rows: pa.RecordBatch, repeated_ids: Hashes) -> tuple[pa.RecordBatch, Problems]:
    """The rows with their final ids, sorted by key and id."""
    problems, given = Problems(len(rows)), rows.column("id")
    if len(repeated_ids):
        repeats = np.isin(hash_text(given), repeated_ids)
        unique = make_unique(given, repeats, *(rows.column(name).to_numpy() for name in ("shape", "contents")))
        rows = rows.set_column(rows.schema.get_field_index("id"), "id", unique)
    order = pc.sort_indices(rows, [("key", "ascending"), ("id", "ascending")]).to_numpy()
    if len(repeated_ids):
        listed = np.flatnonzero(repeats[order])
        problems.add(listed, "repaired", "the id repeats, so it got a suffix", given.take(order[listed]))
    return rows.take(order), problems


def _skip(footprints: Footprints, unwanted: Bools, reason: str, problems: Problems) -> Footprints:
    unwanted = unwanted & (footprints.polygon_counts > 0)
    if unwanted.any():
        problems.forget(unwanted)
        problems.add(np.flatnonzero(unwanted), "skipped", reason)
    return footprints.only(~unwanted)


def _overrides(ids: pa.Array, overrides: Mapping[str, Override]) -> dict[int, Override]:
    """By position."""
    if not overrides:
        return {}
    listed = pc.indices_nonzero(pc.is_in(ids, pa.array(list(overrides))))
    return {row: overrides[name] for row, name in zip(listed.to_pylist(), ids.take(listed).to_pylist(), strict=True)}


def _roots(contents: Hashes, parents: Hashes) -> Ints:
    """Each part's outline. A part whose outline is skipped, or is itself a part, stands alone."""
    root, parts = np.arange(len(contents)), np.flatnonzero(parents)
    if len(parts):
        outlines = np.flatnonzero(parents == 0)
        found = pc.index_in(pa.array(parents[parts]), pa.array(contents[outlines])).fill_null(-1).to_numpy()
        root[parts[found >= 0]] = outlines[found[found >= 0]]
    return root
