"""How the cost of overlapping footprints grows: four times as many should cost at most five times as much."""

import argparse
import sys
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import shapely
import yaml
from harness import CITYGEN, emptied, measure

FACTOR, LIMIT = 4, 5
EAST, NORTH = 500_300, 5_500_300
PLAIN = {"name": "flats", "height_tag": "height", "party_walls": True}
OBJECTS = {
    "default": "default",
    "ruleset": [
        PLAIN | {"instancing": True, "materials": [{"default": True, "base": "brick", "ruleset": "townhouse"}]}
    ],
    "sidecars": [PLAIN | {"lod": True, "collision": "unreal", "roof": {"shape": "gabled"}}],
}


def layouts(count: int) -> dict[str, geopandas.GeoDataFrame]:
    """Heaps of 20 x 10 m footprints, by name."""
    random, none = np.random.default_rng(0), np.zeros(count)

    def heap(x: np.ndarray, y: np.ndarray, grown: np.ndarray, taller: np.ndarray) -> geopandas.GeoDataFrame:
        shapes = shapely.box(EAST + x - grown, NORTH + y - grown, EAST + x + 20 + grown, NORTH + y + 10 + grown)
        tags = {"id": np.arange(count), "building": "apartments", "height": 12 + taller}
        return geopandas.GeoDataFrame(tags, geometry=shapes, crs=25832)

    return {
        "copies": heap(none, none, none, none),
        "shifted": heap(*random.uniform(0, 1, (2, count)), none, none),
        "heights": heap(none, none, none, random.uniform(0, 20, count)),
        "nested": heap(none, none, np.linspace(0, 20, count), none),
    }


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--count", type=int, default=1000, help="the smaller number of footprints")
    count, worst = arguments.parse_args().count, 0.0
    with tempfile.TemporaryDirectory(prefix="citygen-benchmark-") as name:
        folder = Path(name)
        for number in (count, FACTOR * count):
            for layout, rows in layouts(number).items():
                rows.to_file(folder / f"{layout}{number}.gpkg")
        for label, objects in OBJECTS.items():
            (config := folder / "config.yaml").write_text(yaml.dump({"objects": objects, "textures": {"size": 16}}))
            for layout in layouts(1):
                sources = (folder / f"{layout}{number}.gpkg" for number in (count, FACTOR * count))
                few, many = (
                    measure([*CITYGEN, "build", source, config, "-o", emptied(folder / "city"), "--jobs", 1])
                    for source in sources
                )
                time, memory = np.divide(many, few)
                worst = max(worst, time, memory)
                print(f"{label:<9}{layout:<8} {time:.1f} times as long, {memory:.1f} times the memory (limit {LIMIT})")
    sys.exit(bool(worst > LIMIT))
