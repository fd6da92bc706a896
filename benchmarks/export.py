"""The memory of a GLB export with --node-per-building, for a city against one of a quarter of its size."""

import sys

from harness import CITYGEN, build, measure, parser, tile_sample, workspace

import citygen

LIMIT = 1.2

if __name__ == "__main__":
    arguments = parser(__doc__, 100_000).parse_args()
    with workspace(arguments) as (folder, source):
        measure(build(source, folder / "large"))
        count = len(citygen.open(folder / "large").buildings)
        tile_sample(count // 4, folder / "small.gpkg")
        measure(build(folder / "small.gpkg", folder / "small"))
        peaks = []
        for name in ("small", "large"):
            out = folder / f"{name}.glb"
            cost = measure([*CITYGEN, "export", folder / name, "-f", "glb", "-o", out, "--node-per-building"])
            print(f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, file {out.stat().st_size / 1e6:.0f} MB")
            peaks.append(cost.megabytes)
    print(f"{count:,} buildings take {peaks[1] / peaks[0]:.2f} times the memory of {count // 4:,}")
    sys.exit(peaks[1] / peaks[0] > LIMIT)
