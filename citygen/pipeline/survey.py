"""From sources to orders: scan every layer, settle the placement, and fingerprint each cell."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from citygen.config.models import Config
from citygen.digests import digest_bytes
from citygen.errors import InputError
from citygen.materials.material import Family
from citygen.pipeline import advice, placement
from citygen.pipeline.cells import object_of, stem_of
from citygen.pipeline.feeds import Feed, open_areas, open_feeds
from citygen.pipeline.findings import Findings
from citygen.pipeline.jobs import Order
from citygen.pipeline.manifest import Manifest
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.report import Request
from citygen.pipeline.scan import CHUNK_ROWS, ScanTask, scan
from citygen.pipeline.spill import IdShare, find_repeats
from citygen.pipeline.workers import Workers
from citygen.sources.areas import Area
from citygen.sources.crs import Projection, true_crs

LEAST_PIECE = 12_000  # rows to one scan task
PIECES_PER_WORKER = 4
MOST_CELLS = 1_000_000
IDS_PER_SHARE = 1_000_000


@dataclass(frozen=True)
class Survey:
    city: Manifest  # with no file yet
    recipes: dict[str, Recipe]
    orders: list[Order]
    found: Findings
    warnings: list[str]


def _projections(feeds: list[Feed], crs: str) -> list[Projection]:
    return [Projection(source, crs) for source in sorted({feed.crs for feed in feeds})]


@dataclass(frozen=True)
class Surveyor:
    request: Request
    config: Config
    previous: Manifest | None
    workers: Workers
    scratch: Path
    kept: Path | None  # the last build's spills, unless they are not to be used

    def survey(self, families: list[list[Family]], selected: set[str]) -> Survey:
        config, warnings = self.config, list[str]()
        areas = open_areas(config, self.scratch)
        feeds = open_feeds(self.request.source, config, areas, self.scratch, self.workers, warnings)
        warnings += advice.assumptions(config, feeds)
        fixed = placement.fixed_crs(config, self.previous)
        crs = fixed or placement.guess_crs(feeds[0])
        found = self._scan(feeds, crs, areas[0])

        placement.refuse_misfits(feeds, found.misfits)
        warnings += advice.check_selection(config, feeds, found, selected)
        if len(found.spread.counts):
            if not fixed and (better := true_crs(feeds[0].crs, *found.spread.heart)) != crs:
                found = self._scan(feeds, crs := better, areas[0])
            warnings += placement.scale_warnings(crs, found.spread, config)
        origin = placement.choose_origin(config, crs, self.previous, found.spread)
        city = placement.empty_city(crs, origin, config)

        lengths = self._split_lengths(crs, areas[0])
        projections = _projections(feeds, crs)
        credits = {
            number: feed.credit for feed in sorted(feeds, key=lambda feed: feed.credit) for number in feed.objects
        }
        recipes = {
            number: Recipe(
                settings=settings.model_copy(update={"split_length": lengths[number]}),
                tags=feed.tags_of(settings),
                families=families[number],
                crs=crs,
                projections=projections,
                origin=origin,
                embed=config.textures.embed,
                copyright="; ".join(filter(None, [config.attribution, credits[number]])),
            )
            for feed in feeds
            for number, settings in feed.objects.items()
        }
        by_name = {recipe.name: recipe for _, recipe in sorted(recipes.items())}
        return Survey(city, by_name, self._orders(found, recipes), found, warnings)

    def _split_lengths(self, crs: str, area: Area | None) -> list[float | None]:
        """Each object's, or None where it is a single mesh."""
        span = math.inf
        if area:
            west, south, east, north = area.to_crs(crs).shape.bounds
            span = max(east - west, north - south)
        lengths = (settings.split_length for settings in self.config.objects)
        return [length if length and length < span else None for length in lengths]

    def _scan(self, feeds: list[Feed], crs: str, area: Area | None) -> Findings:
        lengths, tasks = self._split_lengths(crs, area), list[ScanTask]()
        projections = _projections(feeds, crs)
        for feed in feeds:
            rows = min(CHUNK_ROWS, max(LEAST_PIECE, feed.layer.rows // (PIECES_PER_WORKER * self.workers.count)))
            pieces = (replace(feed, layer=piece) for piece in feed.layer.split(rows))
            tasks += [ScanTask(piece, projections, lengths, self.scratch, self.kept) for piece in pieces]
        found = Findings()
        self.request.progress("Reading", 0, len(tasks))
        for done, piece_found in enumerate(self.workers.map(scan, tasks), 1):
            found.add(piece_found)
            if len(found.tally.keys) > MOST_CELLS:
                where = self.config._document.where(
                    "objects", object_of(int(np.median(found.tally.keys))), "split_length"
                )
                raise InputError(f"{where}: makes over {MOST_CELLS:,} cells. Use a longer one, or build an `area`.")
            self.request.progress("Reading", done, len(tasks))
        return found

    def _orders(self, found: Findings, recipes: dict[int, Recipe]) -> list[Order]:
        count = math.ceil(found.tally.features.sum() / IDS_PER_SHARE)
        repeated = defaultdict[int, set[int]](set)
        for keys, hashes in self.workers.map(
            find_repeats, [IdShare(found.spills, share, count) for share in range(count)]
        ):
            for key, name in zip(keys.tolist(), hashes.tolist(), strict=True):
                repeated[key].add(name)
        orders = []
        for key, features, points, contents, members in zip(*map(np.ndarray.tolist, found.tally), strict=True):
            recipe, ids = recipes[object_of(key)], sorted(repeated.get(key, ()))
            inputs = digest_bytes(f"{recipe.fingerprint} {features} {contents} {ids}".encode())
            orders.append(
                Order(key, recipe.name, stem_of(key, recipe.name), inputs, f"{members:016x}", features, points, ids)
            )
        return orders
