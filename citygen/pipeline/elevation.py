"""Opens the files under `elevation`, for the ground and for the surface that buildings are measured from."""

from dataclasses import replace

from citygen.sources.elevation import Dem, Dsm, dem_files, open_dem
from citygen.themes.planning import PlanContext


def with_elevation(context: PlanContext) -> PlanContext:
    """The context with its `ground` and `surface`."""
    if not (elevation := context.config.elevation):
        return context
    ground = _open_rasters(context, "dem").with_voids_filled() if elevation.dem else None
    return replace(context, ground=ground, surface=Dsm(_open_rasters(context, "dsm")) if elevation.dsm else None)


def _open_rasters(context: PlanContext, key: str) -> Dem:
    elevation = context.config.elevation
    assert elevation
    where, overrides = (
        context.config._document.where("elevation", key),
        elevation.model_dump(exclude={"dem", "dsm", "points"}),
    )
    files = dem_files(getattr(elevation, key), where)
    rasters = open_dem(files, context.region.crs, where=where, scratch=context.scratch / key, **overrides)
    context.warnings.extend(rasters.warnings)
    return rasters
