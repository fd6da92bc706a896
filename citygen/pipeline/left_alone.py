"""Objects that `--only` or `enabled: false` leave as they are, and what that costs."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from citygen.dataset.manifest import Manifest
from citygen.errors import InputError, plural, some
from citygen.pipeline.differences import old_rows
from citygen.pipeline.spill import read_cells
from citygen.pipeline.survey import Survey
from citygen.sources.ids import SUFFIX_MARK


def check_left_alone(survey: Survey, previous: Manifest, alone: set[str], intact: set[str], folder: Path) -> list[str]:
    """Warnings for objects that are out of date. Raises if they would no longer line up with the rest."""
    standing = sorted(alone & {table.object for table in previous.tables})
    if standing and (survey.city.crs, survey.city.origin) != (previous.crs, previous.origin):
        raise InputError(
            f"the crs or origin has changed, so the tiles of {some(standing)} would be out of place. "
            "Build all objects once, without --only or `enabled: false`."
        )
    old = {(table.object, table.path): table for table in previous.tables if table.object in alone}
    new = {(order.object, order.table_path): order.inputs for order in survey.orders if order.object in alone}
    stale = defaultdict[str, int](int)
    whole_tiles = intact - {one.tile for one in previous.companions if one.path not in intact}
    for name, path in old.keys() | new.keys():
        table = old.get((name, path))
        whole = table and table.path in intact and (table.tile is None or table.tile in whole_tiles)
        whole = whole and table and (name not in survey.recipes or survey.recipes[name].has_same_rulesets(table))
        stale[name] += not (table and whole and table.inputs == new.get((name, path)))
    warnings = []
    for name in sorted(alone):
        faults = {"cell": stale[name], "texture": _stale_textures(survey, previous, name, intact)}
        if counts := " and ".join(plural(count, noun) for noun, count in faults.items() if count):
            warnings.append(f'"{name}" was left alone and is out of date in {counts}. Build it when ready.')
    return warnings + (_moves(survey, previous, alone, folder) if warnings else [])


def _stale_textures(survey: Survey, previous: Manifest, name: str, intact: set[str]) -> int:
    if name not in survey.recipes:
        return 0
    bases = {base for table in previous.tables if table.object == name for base in table.bases}
    standing = {file.path: file.source for file in previous.textures if file.path in intact}
    images = survey.recipes[name].images_in_folder(bases)
    return sum(standing.get(f"textures/{name}/{image.name}") != image.identity for image in images)


def _moves(survey: Survey, previous: Manifest, alone: set[str], folder: Path) -> list[str]:
    """Warnings for features on which the objects being built and those left alone now disagree."""
    tables = [table for table in previous.tables if table.kind == "buildings"]
    orders = [order for order in survey.orders if order.object in survey.buildings]
    old, new = {table.path: table.members for table in tables}, {order.table_path: order.members for order in orders}
    was, now = (defaultdict[str, set[str]](set), defaultdict[str, set[str]](set))  # in cells whose members changed
    for table in tables:
        if new.get(table.path) != table.members and (rows := old_rows(folder / table.path)):
            was[table.object].update(name.partition(SUFFIX_MARK)[0] for name in rows["id"].to_pylist())
    keys = defaultdict[str, list[int]](list)
    for order in orders:
        if old.get(order.table_path) != order.members:
            keys[order.object].append(order.key)
    for name, changed in keys.items():
        ids = read_cells(survey.found.spills, np.array(changed), ["id"]).column("id").to_pylist()
        now[name].update(one.partition(SUFFIX_MARK)[0] for one in ids)

    warnings = []
    for kept in sorted(alone):
        for built in sorted((was.keys() | now.keys()) - alone):
            if doubled := sorted((was[kept] - now[kept]) & now[built]):
                warnings.append(
                    f'{some(doubled)} moved from "{kept}" to "{built}": now doubled, until "{kept}" is built.'
                )
            if missing := sorted((now[kept] - was[kept]) & (was[built] - now[built])):
                warnings.append(
                    f'{some(missing)} moved from "{built}" to "{kept}": now missing, until "{kept}" is built.'
                )
    return warnings
