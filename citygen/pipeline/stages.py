"""A build's stages in order: survey, cells, textures, commit."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from citygen.dataset.files import read_record, write_whole
from citygen.dataset.folder import RECEIPTS, Folder
from citygen.dataset.glb import MOST_BYTES
from citygen.dataset.manifest import MANIFEST, File, Manifest, Texture
from citygen.errors import plural
from citygen.parallel.workers import Workers
from citygen.pipeline.cells import object_of
from citygen.pipeline.changes import Comparison
from citygen.pipeline.forecast import warn_if_huge
from citygen.pipeline.jobs import BATCH_POINTS, MODELLED_COST, run_job, too_large
from citygen.pipeline.left_alone import check_left_alone
from citygen.pipeline.nothing_built import require_a_tile
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.report import Report, Request
from citygen.pipeline.survey import Survey
from citygen.pipeline.tasks import Job, Order, Outcome, in_groups
from citygen.pipeline.textures import Textures
from citygen.pipeline.whole_city import WholeCity

JOB_POINTS = 160_000  # at most, unless there are very many spills:
POINTS_PER_SPILL = 1000  # each job opens all of them, which must stay a small part of its work
JOBS_PER_WORKER = 8  # at least, so that all finish together
BYTES_PER_POINT = 200  # at least, for a point that is a corner: one quad, and its share of the roof


@dataclass(frozen=True)
class Stages:
    request: Request
    survey: Survey
    folder: Folder
    previous: Manifest
    intact: set[str]  # the previous files that are as they were written
    selected: set[str]
    run: Path | None  # None for a dry run
    scratch: Path
    workers: Workers  # for cells
    local: Workers  # for drawing, since the cache is on this machine

    def carry_out(self) -> Report:
        survey, previous = self.survey, self.previous
        alone = (survey.recipes.keys() | (previous.objects.keys() if self.request.only else set())) - self.selected
        warnings = survey.warnings + check_left_alone(survey, previous, alone, self.intact, self.folder.path)
        standing = (
            {}
            if self.request.force
            else {file.path: file.digest for file in previous.files() if file.path in self.intact}
        )
        if self.run and not (self.folder.path / MANIFEST).exists():
            write_whole(self.run / MANIFEST, survey.city.to_bytes())  # so that the folder opens from now on
            (self.run / MANIFEST).replace(self.folder.path / MANIFEST)

        current, stale = self._split([order for order in survey.orders if order.object in self.selected], standing)
        resumed = self._resume(stale, standing)
        made = resumed + self._make(_without(stale, resumed), standing)
        require_a_tile(current + made, survey, self.selected, self.request.source)
        textures = self._textures.stage((one.table for one in current + made), standing, self.run)

        city = self._city(current + made, textures, alone)
        if (loose := survey.points - sum(table.attached for table in city.tables)) > 0:
            warnings.append(
                f"attachments: {loose:,} of {plural(survey.points, 'point')} lie on no building that is built."
            )
        if "terrain" in self.selected and survey.relief and not any(tile.kind == "terrain" for tile in city.tiles):
            warnings.append(f"{survey.relief.where}: has no ground. Check that `elevation` covers the place.")
        moves = {file.path: one.run for one in made for file in one.files if standing.get(file.path) != file.digest}
        if self.run:
            whole = WholeCity(city, previous, standing, self.run)
            heights = whole.heights(survey.relief if "terrain" in self.selected else None)
            city = replace(city, reports=whole.problems(self.folder, moves, self.intact) + heights)
        fresh = (file for file in (*textures, *city.reports) if standing.get(file.path) != file.digest)
        moves |= {file.path: self.run.name if self.run else "" for file in fresh}
        self.folder.refuse_to_overwrite([file for file in city.files() if file.path in moves], previous)
        comparison = Comparison(previous, city, made, set(moves), self.intact, self._compare_with)
        changes = comparison.changes()
        if self.run:
            self.folder.keep_spills(survey.found.files)
            self.folder.commit(self.run, city, moves, comparison.removed)
        return Report(city, self.selected, changes, warnings, survey.found.excluded, len(resumed))

    @property
    def _textures(self) -> Textures:
        return Textures(self.survey.recipes, self.local, self.request.progress)

    @property
    def _compare_with(self) -> Path | None:
        return self.folder.path.absolute() if self.request.explain and self.previous.tables else None

    def _split(self, orders: list[Order], standing: dict[str, str]) -> tuple[list[Outcome], list[Order]]:
        """The cells that are up to date, and the orders for the rest."""
        tiles = {tile.path: tile for tile in self.previous.tiles}
        companions = self.previous.sidecars_by_tile()
        known = {
            (table.path, table.inputs): Outcome(
                table, tiles.get(table.tile or ""), companions.get(table.tile or "", [])
            )
            for table in self.previous.tables
        }
        found = (known.get((order.table_path, order.inputs)) for order in orders)
        current = [
            one for one in found if one and self._is_fresh(one) and all(file.path in standing for file in one.files)
        ]
        return current, _without(orders, current)

    def _is_fresh(self, outcome: Outcome) -> bool:
        return self.survey.recipes[outcome.table.object].has_same_rulesets(outcome.table)

    def _resume(self, orders: list[Order], standing: dict[str, str]) -> list[Outcome]:
        """The cells that an interrupted build had finished, from the same inputs."""
        if self.request.force or not self.run:
            return []
        wanted, found = {(order.table_path, order.inputs) for order in orders}, {}
        for run in self.folder.runs():
            for receipt in (run / RECEIPTS).glob("*.json"):
                for one in read_record(receipt, list[Outcome]) or []:
                    fresh = [file for file in one.files if standing.get(file.path) != file.digest]
                    if (
                        (one.table.path, one.table.inputs) in wanted
                        and self._is_fresh(one)
                        and all(_holds(run, file) for file in fresh)
                    ):
                        found[one.table.path] = replace(one, run=run.name)
        return list(found.values())

    def _make(self, orders: list[Order], standing: dict[str, str]) -> list[Outcome]:
        spills, total = self.survey.found.spills, sum(order.points for order in orders)
        largest = max(JOB_POINTS, POINTS_PER_SPILL * len(spills))
        size = min(largest, max(BATCH_POINTS, total // (JOBS_PER_WORKER * self.workers.count)))
        by_key, jobs = {order.key: order for order in self.survey.orders}, list[Job]()
        for name, own in groupby(orders, lambda order: order.object):
            recipe = self._textures.recipe_with_files(name, self.scratch)
            first, is_modelled = len(jobs), isinstance(recipe, Recipe) and recipe.catalogue.facades
            for group in in_groups(list(own), size // (MODELLED_COST if is_modelled else 1)):
                if (least := group[0].points * BYTES_PER_POINT) > MOST_BYTES:
                    raise too_large(group[0], least, recipe)
                paths = (path for order in group for path in order.paths)
                digests = {path: standing[path] for path in paths if path in standing}
                near = [by_key[key] for key in sorted({key for order in group for key in order.around})]
                others = {object_of(order.key): self.survey.buildings[order.object] for order in near}
                jobs.append(Job(recipe, group, near, others, spills, digests, self.run, self._compare_with))
            if isinstance(recipe, Recipe) and (warning := warn_if_huge(recipe, jobs[first:])):
                self.request.alert(warning)
        made: list[Outcome] = []
        if jobs:
            self.request.progress("Building", 0, len(orders))
        for outcomes in self.workers.map(run_job, jobs):
            made += outcomes
            self.request.progress("Building", len(made), len(orders))
        return made

    def _city(self, outcomes: list[Outcome], textures: list[Texture], alone: set[str]) -> Manifest:
        def listed(old: list, new: list) -> list:
            files = [file for file in old if file.object in alone] + new
            return sorted(files, key=lambda file: (file.object, getattr(file, "cell", None) or (), file.path))

        previous = self.previous
        objects = {name: settings for name, settings in previous.objects.items() if name in alone}
        objects |= {name: self.survey.recipes[name].description for name in self.selected}
        credits = (credit for name in sorted(objects) for credit in objects[name].get("attribution", "").split("; "))
        return replace(
            self.survey.city,
            attribution="; ".join(filter(None, dict.fromkeys(credits))),
            objects=dict(sorted(objects.items())),
            tiles=listed(previous.tiles, [outcome.tile for outcome in outcomes if outcome.tile]),
            companions=listed(previous.companions, [one for outcome in outcomes for one in outcome.companions]),
            tables=listed(previous.tables, [outcome.table for outcome in outcomes]),
            textures=listed(previous.textures, textures),
        )


def _without(orders: list[Order], outcomes: list[Outcome]) -> list[Order]:
    done = {outcome.table.path for outcome in outcomes}
    return [order for order in orders if order.table_path not in done]


def _holds(run: Path, file: File) -> bool:
    return (run / file.path).is_file() and (run / file.path).stat().st_size == file.bytes
