"""The packaged default, with its roofs, parts and party walls, against the minimal config."""

import sys

from harness import CITYGEN, build, emptied, measure, median, parser, workspace

import citygen

LIMIT = 4

if __name__ == "__main__":
    with workspace(parser(__doc__, 100_000).parse_args()) as (folder, source):
        out = folder / "city"
        commands = {"minimal": build(source, out), "default": [*CITYGEN, "build", source, "-o", out]}
        measure(commands["default"])  # draws its textures
        runs = [{name: (emptied(out), measure(command))[1] for name, command in commands.items()} for _ in range(3)]
        pitched = (citygen.open(out).buildings.roof_shape != "flat").mean()
    costs = {name: median([run[name] for run in runs]) for name in commands}
    for name, cost in costs.items():
        print(f"{name:<8} {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    ratio = costs["default"].seconds / costs["minimal"].seconds
    print(f"{ratio:.2f} times as long (limit {LIMIT}); {pitched:.0%} of the roofs are pitched")
    sys.exit(ratio > LIMIT)
