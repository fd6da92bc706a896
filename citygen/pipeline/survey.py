"""From sources to orders: scan every layer, settle the placement, and fingerprint each cell."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from citygen.config.models import Config
from citygen.dataset.manifest import Manifest
from citygen.errors import InputError, some
from citygen.facades.catalogue import Catalogue
from citygen.parallel.workers import Workers
from citygen.partition.spread import centre_of
from citygen.pipeline import advice, placement
from citygen.pipeline.cells import LOOSE, object_of
from citygen.pipeline.feeds import Feed, open_areas, open_feeds
from citygen.pipeline.findings import Findings
from citygen.pipeline.grouping import Grouping, group
from citygen.pipeline.orders import Ordering
from citygen.pipeline.overlays import Overlays
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.report import Request
from citygen.pipeline.scan import CHUNK_ROWS, ScanTask, scan
from citygen.pipeline.tasks import Order
from citygen.sources.areas import Area
from citygen.sources.crs import Projection, true_crs
from citygen.sources.elevation import Dem, dem_files, open_dem

if TYPE_CHECKING:
    from citygen.pipeline.scenery.recipe import Scenery
    from citygen.themes.terrain.surface import TerrainSurface

LEAST_PIECE = 12_000  # rows to one scan task
PIECES_PER_WORKER = 4
MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Survey:
    city: Manifest  # with no file yet
    buildings: dict[str, Recipe]
    scenery: "list[Scenery]"
    relief: "TerrainSurface | None"
    orders: list[Order]
    found: Findings
    warnings: list[str]
    points: int  # in the layers of attachments

    @cached_property
    def recipes(self) -> "dict[str, Recipe | Scenery]":
        return {**self.buildings, **{one.name: one for one in self.scenery}}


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

    def survey(self, catalogues: list[Catalogue], selected: set[str]) -> Survey:
        config, warnings = self.config, list[str]()
        areas = open_areas(config, self.scratch)
        feeds = open_feeds(self.request.source, config, areas, self.scratch, self.workers, warnings)
        warnings += advice.assumptions(config, feeds)
        fixed, landscape = placement.fixed_crs(config, self.previous), None
        if config._scenery:
            from citygen.pipeline.scenery.landscape import Landscape

            landscape = Landscape.read(self.request.source, config, areas, self.scratch)
        if landscape and not feeds:
            (crs, centre), found = landscape.place(fixed), Findings()
        else:
            crs, found = self._footprints(feeds, fixed, areas[0])
            found.excluded_ids |= landscape.mapped.named(config.exclude.ids) if landscape else set()
            centre = centre_of(found.spread)
            warnings += advice.check_selection(config, feeds, found, selected) if selected - {*config._scenery} else []
            warnings += placement.scale_warnings(crs, found.spread, config) if len(found.spread.counts) else []
        origin = placement.choose_origin(config, crs, self.previous, centre)
        city = placement.empty_city(crs, origin, config)

        lengths, projections, raster = self._split_lengths(crs, areas[0]), _projections(feeds, crs), self._open_dem(crs)
        dem = landscape.ground_for_buildings(raster, origin) if landscape else raster
        credits = {
            number: feed.credit for feed in sorted(feeds, key=lambda feed: feed.credit) for number in feed.objects
        }
        recipes = {
            number: Recipe(
                settings=settings.model_copy(update={"split_length": lengths[number]}),
                tags=feed.tags_of(settings),
                optional_tags=feed.optional_tags_of(settings),
                catalogue=catalogues[number],
                dem=dem,
                overriding=sorted({key for one in config.overrides.values() for key in one.model_fields_set}),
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
        overlays = Overlays.read(config, crs, self.scratch)
        orders, unmatched = Ordering(found, recipes, overlays, self.workers).orders(config.overrides, dem)
        if unmatched:
            warnings.append(f"{config._document.where('overrides')}: no selected feature has the id {some(unmatched)}.")
        if not landscape:
            return Survey(city, by_name, [], None, orders, found, warnings, overlays.point_count)
        scenery, more = landscape.survey(raster, orders, found.spills, crs, origin)
        warnings += landscape.mapped.warnings
        return Survey(city, by_name, scenery, landscape.relief, orders + more, found, warnings, overlays.point_count)

    def _footprints(self, feeds: list[Feed], fixed: str | None, area: Area | None) -> tuple[str, Findings]:
        """The CRS that they call for, and what a scan in it finds."""
        crs = fixed or placement.guess_crs(feeds[0])
        found = self._scan(feeds, crs, area)
        placement.refuse_misfits(feeds, found.misfits)
        if (
            len(found.spread.counts)
            and not fixed
            and (better := true_crs(feeds[0].crs, *found.spread.median_lonlat)) != crs
        ):
            found = self._scan(feeds, crs := better, area)
        return crs, self._grouped(found, feeds, _projections(feeds, crs))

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
            tasks += [
                ScanTask(piece, projections, lengths, self.config._needs_places, self.scratch, self.kept)
                for piece in pieces
            ]
        found = Findings()
        self.request.progress("Reading", 0, len(tasks))
        for done, piece_found in enumerate(self.workers.map(scan, tasks), 1):
            found.add(piece_found)
            if len(found.tally.keys) > MOST_CELLS:
                where = self.config._document.where(
                    "objects", object_of(int(found.tally.keys[len(found.tally.keys) // 2])), "split_length"
                )
                raise InputError(f"{where}: makes over {MOST_CELLS:,} cells. Use a longer one, or build an `area`.")
            self.request.progress("Reading", done, len(tasks))
        return found

    def _grouped(self, found: Findings, feeds: list[Feed], projections: list[Projection]) -> Findings:
        """With each part in its outline's cell."""
        is_loose = found.tally.keys >= LOOSE
        if not is_loose.any():
            return found
        objects = {number: one for feed in feeds for number, one in feed.objects.items() if one._has_parts}
        kin = {
            number: sorted(
                {other for feed in feeds if number in feed.objects for other in feed.objects} & objects.keys()
            )
            for number in objects
        }
        tags = list(dict.fromkeys(tag for feed in feeds for tag in feed.tags))
        tasks = list(
            Grouping(objects, kin, tags, projections, found.spills, self.scratch, self.kept).tasks(found.tally)
        )
        found.tally = found.tally.where(~is_loose)
        for grouped in self.workers.map(group, tasks):
            found.add(grouped)
        return found

    def _open_dem(self, crs: str) -> Dem | None:
        if not (elevation := self.config.elevation):
            return None
        where = self.config._document.where("elevation", "dem")
        return open_dem(dem_files(elevation.dem, where), crs, **elevation.model_dump(exclude={"dem"}), where=where)
