"""Time citygen, its peers and the floor side by side, on the plain config.

The JavaScript peers need Node, ogr2ogr and `npm install`. Their time includes the ogr2ogr step,
since they can neither read a GeoPackage nor project.
"""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import harness
from harness import CITYGEN, Command, Cost, measure

PEERS = Path(__file__).resolve().with_name("peers")
RIVALS = ["floor", "geometry-extrude", "three", "trimesh"]


def commands(rival: str, source: Path, out: Path, crs: str, size: int) -> list[Command]:
    if rival == "floor":
        return [[sys.executable, PEERS / "floor.py", source, out, size]]
    if rival == "trimesh":
        return [[sys.executable, PEERS / "with_trimesh.py", source, out, crs]]
    projected = out / "projected.geojson"
    return [
        ["ogr2ogr", "-t_srs", crs, "-nlt", "MULTIPOLYGON", "-lco", "COORDINATE_PRECISION=3", projected, source],
        ["node", "--max-old-space-size=16000", PEERS / "with_node.mjs", rival, projected, out],
    ]


def main() -> None:
    parser = harness.parser(__doc__, count=100_000)
    parser.add_argument("--against", nargs="*", choices=RIVALS, default=RIVALS)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    rivals = arguments.against
    if not (shutil.which("node") and shutil.which("ogr2ogr") and (harness.ROOT / "node_modules/three").exists()):
        print("Leaving out the JavaScript peers, which need Node, ogr2ogr and `npm install`.")
        rivals = [rival for rival in rivals if rival in ("floor", "trimesh")]

    costs, sizes = defaultdict[str, list[Cost]](list), {}
    with harness.workspace(arguments) as (folder, source):
        out = folder / "out"
        for _ in range(arguments.runs):  # in turns, so that a slow minute costs all alike
            costs["citygen"].append(measure(harness.build(source, harness.emptied(out))))
            manifest, sizes["citygen"] = json.loads((out / "manifest.json").read_bytes()), harness.size_of(out)
            for rival in rivals:
                costs[rival].append(
                    measure(*commands(rival, source, harness.emptied(out), manifest["crs"], sizes["citygen"]))
                )
                (out / "projected.geojson").unlink(missing_ok=True)
                sizes[rival] = harness.size_of(out)

    own = harness.median(costs["citygen"]).seconds
    print(f"{sum(tile['buildings'] for tile in manifest['tiles']):,} buildings, medians of {arguments.runs}")
    print(f"{'':18}{'seconds':>9}{'range':>14}{'x citygen':>11}{'peak MB':>9}{'MB out':>9}")
    for name, runs in costs.items():
        (seconds, megabytes), spread = harness.median(runs), f"{min(runs).seconds:.1f}-{max(runs).seconds:.1f}"
        print(f"{name:18}{seconds:9.2f}{spread:>14}{seconds / own:11.2f}{megabytes:9.0f}{sizes[name] / 1e6:9.0f}")
    starts = [(measure([*CITYGEN, "--help"]), measure([sys.executable, "-c", "import geopandas"])) for _ in range(5)]
    ours, theirs = (harness.median(list(runs)).seconds for runs in zip(*starts, strict=True))
    print(f"citygen --help: {ours:.2f} s, {ours / theirs:.2f} of the {theirs:.2f} s that importing geopandas takes")


if __name__ == "__main__":
    main()
