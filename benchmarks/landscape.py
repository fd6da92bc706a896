"""A heightfield of 1025 by 1025 points, and 100,000 instanced trees, each against the plain build of the source."""

import json
import sys

from harness import CITYGEN, build, emptied, measure, median, parser, workspace

import citygen

LIMIT = 2
TREES, SPACING = 100_000, 7


def scatter(path: str) -> None:
    """Mapped trees with a height, about as dense as a wood, in degrees and in random order."""
    import geopandas
    import numpy as np

    rng = np.random.default_rng(0)
    east, north = rng.uniform(0, SPACING * TREES**0.5, (2, TREES)) + np.array([[385_000], [6_672_000]])
    tags = {
        "natural": "tree",
        "height": rng.integers(8, 25, TREES),
        "genus": rng.choice(["Pinus", "Betula", ""], TREES),
    }
    geopandas.GeoDataFrame(tags, geometry=geopandas.points_from_xy(east, north), crs=3067).to_crs(4326).to_file(path)


if __name__ == "__main__":
    with workspace(parser(__doc__, 100_000).parse_args()) as (folder, source):
        out = folder / "city"
        scatter(str(folder / "trees.gpkg"))
        (folder / "trees.yaml").write_text("trees: true")
        (folder / "land.yaml").write_text(json.dumps({"preset": "mountains", "size": 4096, "spacing": 4}))
        commands = {
            "plain": build(source, out),
            "terrain": [*CITYGEN, "terrain", folder / "land.yaml", "-o", out],
            "trees": [*CITYGEN, "build", folder / "trees.gpkg", folder / "trees.yaml", "-o", out],
        }
        runs = [{name: (emptied(out), measure(command))[1] for name, command in commands.items()} for _ in range(4)][1:]
        assert len(citygen.open(out).trees) == TREES
    costs = {name: median([run[name] for run in runs]) for name in commands}
    ratios = {name: cost.seconds / costs["plain"].seconds for name, cost in costs.items()}
    for name, cost in costs.items():
        print(f"{name:<8} {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {ratios[name]:.2f} times the plain build")
    sys.exit(max(ratios.values()) > LIMIT)
