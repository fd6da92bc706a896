"""The part of a city that a view opens on."""

from pathlib import Path

from citygen.dataset.manifest import Manifest, Tile
from citygen.errors import InputError

NEAR = 900.0  # metres that the picture may reach from its middle
MOST_TILES = 12
CROWN = 25.0  # metres round the trunks
STRAYS = 0.03  # the share of buildings, on each side, that may lie outside


def opening_area(folder: Path, manifest: Manifest) -> list[float] | None:
    """West, south, east and north of the buildings round the busiest tile; else of the terrain, or the trees."""
    import numpy as np

    from citygen.dataset.tables import footprints_of, read_table

    if not manifest.tiles:
        return None
    tiles = [tile for tile in manifest.tiles if tile.buildings]
    if not tiles and (land := [tile.bounds for tile in manifest.tiles if tile.kind == "terrain"]):
        return [*np.min(land, axis=0)[:2].tolist(), *np.max(land, axis=0)[2:].tolist()]
    tiles = tiles or manifest.tiles
    busiest = max(tiles, key=lambda tile: tile.features)

    def distance(tile: Tile) -> float:
        return float(np.hypot(*np.subtract(tile.bounds, busiest.bounds).reshape(2, 2).mean(axis=0)))

    near = {tile.path for tile in sorted(tiles, key=distance)[:MOST_TILES] if distance(tile) < 2 * NEAR}
    try:
        tables = [read_table(folder / table.path) for table in manifest.tables if table.tile in near]
    except InputError:
        return list(busiest.bounds)
    bounds = np.concatenate([footprints_of(table).bounds for table in tables])
    low, high = (
        np.nanquantile(bounds[:, :2], STRAYS, axis=0, method="lower"),
        np.nanquantile(bounds[:, 2:], 1 - STRAYS, axis=0, method="higher"),
    )
    if busiest.trees:
        low, high = low - CROWN, high + CROWN
    middle = np.nanmedian(bounds, axis=0).reshape(2, 2).mean(axis=0)
    return [*np.maximum(low, middle - NEAR).tolist(), *np.minimum(high, middle + NEAR).tolist()]
