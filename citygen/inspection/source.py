"""A source's layers, with a profile of the one that a build would read."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from citygen.errors import InputError
from citygen.inspection.profile import LayerProfile, profile_of
from citygen.inspection.scenery import supported_keys
from citygen.sources.crs import canonical_crs, true_crs
from citygen.sources.database import Database, parse_database
from citygen.sources.meanings.judgement import ColumnJudgement, judge_columns
from citygen.sources.meanings.sample import ColumnSample, has_standard_tags, sample_columns
from citygen.sources.paths import expand_source
from citygen.sources.readers.layer import Layer, OpenRequest
from citygen.sources.readers.opening import MIXED, LayerEntry, choose_layers, list_entries, open_file

COMMONEST = 5
OSM_LAYERS = ("lines", "multipolygons")  # as GDAL names those that hold streets, water and land cover
SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Inspection:
    """What `citygen inspect` shows, and what `citygen init` drafts a config from."""

    source: str
    layers: dict[str, str]  # each one's geometry type
    layer: str | None  # None if the user must choose
    profile: LayerProfile | None
    notes: list[str]
    sample: ColumnSample | None = None  # None if the tags are OpenStreetMap's or Overture's, or the CRS is unknown
    scenery: Sequence[str] = ()  # the keys such as `roads` that the source has features for, if that was asked

    @cached_property
    def judgement(self) -> ColumnJudgement | None:
        return judge_columns(self.sample) if self.sample else None

    def to_dict(self) -> dict[str, Any]:
        layers = [{"name": name, "geometry": kind} for name, kind in self.layers.items()]
        content = {"source": self.source, "layers": layers, "layer": self.layer, "notes": self.notes}
        if not (profile := self.profile):
            return content
        tags = sorted(profile.tags.items(), key=lambda item: (-item[1].count, item[0]))
        return content | {
            "features": profile.features,
            "crs": profile.crs,
            "extent": profile.extent,
            "geometry": dict(profile.geometry.most_common()),
            "tags": {
                name: {
                    "count": tag.count,
                    "coverage": round(tag.count / max(profile.features, 1), 4),
                    "values": dict(tag.values.most_common(COMMONEST)),
                }
                for name, tag in tags
            },
            "faults": [
                {"action": action, "reason": reason, **vars(fault)}
                for (action, reason), fault in sorted(profile.faults.items())
            ],
            "repeated_ids": profile.repeated_ids,
            "measures": self._measures(),
        }

    def _measures(self) -> dict[str, Any]:
        """The config keys that seem to give floors and heights, each with its evidence, and what stays in doubt."""
        found = self.judgement or ColumnJudgement()
        keys = {key: {"value": names, "evidence": found.evidence[key]} for key, names in found.tags.items()}
        unit = {"height_unit": {"value": [found.unit.name], "evidence": found.unit.reason}} if found.unit else {}
        return {"keys": keys | unit, "doubts": found.doubts}


def inspect_source(source: str, layer: str | None, crs: str | None, *, scenery: bool = False) -> Inspection:
    """List a source's layers and profile one. An unreadable file raises; an ambiguous layer only gives a note."""
    database = parse_database(source)
    layer = layer or (database.table if database else None)
    with tempfile.TemporaryDirectory(prefix="citygen-", ignore_cleanup_errors=True) as scratch:
        paths = [Path(database.label)] if database else expand_source(Path(source).expanduser())
        label, opened, names, types = str(database or source), list[Layer](), list[str](), dict[str, str]()
        others = list[LayerEntry]()
        for number, path in enumerate(paths):
            folder = Path(scratch, str(number))
            request = OpenRequest(path, path.absolute(), folder, layer, "--layer", among_others=len(paths) > 1)
            if request.among_others:
                opened += open_file(request)
                continue
            entries = _tables(database) if database else list_entries(request)
            types = {name: entry.geometry_type for name, entry in entries.items()}
            try:
                names = choose_layers(entries, request, label)
            except InputError as error:
                if layer or not entries:
                    raise
                return Inspection(label, types, None, None, [str(error)])
            opened = [entries[name].open() for name in names]
            others = [entry for name, entry in entries.items() if name in OSM_LAYERS and name not in names]
        if not opened:
            raise InputError(f"{label}: no file has a layer of polygons. Give a source of building footprints.")
        types = types or {str(one): MIXED for one in opened}
        profile, notes = _profile(opened, crs)
        sample = _sample(opened, profile)
        keys = supported_keys(chain((entry.open() for entry in others), opened)) if scenery else []
    return Inspection(label, types, names[0] if len(names) == 1 else layer, profile, notes, sample, keys)


def _tables(database: Database) -> dict[str, LayerEntry]:
    from citygen.sources.readers.postgis import list_tables, open_postgis

    tables = list_tables(database)
    return {name: LayerEntry(row[3], partial(open_postgis, database, name, "--layer")) for name, row in tables.items()}


def _profile(layers: list[Layer], setting: str | None) -> tuple[LayerProfile, list[str]]:
    try:
        crs = canonical_crs(setting) if setting else _own_crs(layers[0])
    except ValueError as error:
        raise InputError(f"--crs: {error}") from None
    alike = [layer for layer in layers if setting or _own_crs(layer) == crs]
    notes = [note for layer in alike for note in layer.assumptions(crs_is_set=bool(setting))]
    if len(alike) < len(layers):
        notes.append(f"only the {len(alike)} of {len(layers)} files that share the first one's CRS are shown.")
    profile = profile_of(alike, crs)
    if not crs:
        notes.append("it does not say its CRS. A build needs source.crs, and `citygen init` needs --crs.")
    elif len(profile.spread.counts):
        if (better := true_crs(crs, *profile.spread.median_lonlat)) != profile.true_crs:
            profile = profile_of(alike, crs, better)
    elif profile.extent:
        notes.append(f"its coordinates cannot be in {crs[:40]}. Give their real CRS as source.crs, or --crs here.")
    return profile, notes


def _sample(layers: list[Layer], profile: LayerProfile) -> ColumnSample | None:
    columns = profile.layer.columns
    if has_standard_tags(columns) or not (profile.crs and profile.true_crs):
        return None
    return sample_columns([layer for layer in layers if layer.columns == columns], profile.crs, SAMPLE_ROWS)


def _own_crs(layer: Layer) -> str | None:
    with suppress(ValueError):
        return canonical_crs(layer.crs or "")
    return None
