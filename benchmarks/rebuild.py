"""Time a rebuild from an untouched source, and one after a single edited tag."""

import json
import shutil
import sqlite3
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import harness
from harness import Cost, measure


def add_a_floor(source: Path) -> None:
    with closing(sqlite3.connect(source)) as database, database:
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):  # the index's triggers name these
            database.create_function(name, 1, lambda geometry: None)
        (table,) = database.execute("SELECT table_name FROM gpkg_geometry_columns").fetchone()
        database.execute(f'UPDATE "{table}" SET "building:levels" = "building:levels" + 1 WHERE rowid = 1')


def digests(city: Path) -> set[str]:
    return {tile["digest"] for tile in json.loads((city / "manifest.json").read_bytes())["tiles"]}


def main() -> None:
    parser = harness.parser(__doc__, count=100_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    costs = defaultdict[str, list[Cost]](list)
    with harness.workspace(arguments) as (folder, original):
        source, city = Path(shutil.copyfile(original, folder / "edited.gpkg")), folder / "out"
        for _ in range(arguments.runs):
            costs["full build"].append(measure(harness.build(source, harness.emptied(city))))
            costs["untouched"].append(measure(harness.build(source, city)))
            before = digests(city)
            add_a_floor(source)
            costs["one edited tag"].append(measure(harness.build(source, city)))
            if len(digests(city) - before) != 1:
                sys.exit("the edit did not change exactly one tile")
            read = "import sys, pyogrio; pyogrio.read_arrow(sys.argv[1])"
            costs["read_arrow alone"].append(measure([sys.executable, "-c", read, source]))
    full, untouched, edited, reading = (harness.median(runs).seconds for runs in costs.values())
    for name, runs in costs.items():
        print(f"{name:18}{harness.median(runs).seconds:7.2f} s")
    print(f"untouched: {untouched / full:.1%} of a full build; one tag: {edited / reading:.2f} x read_arrow alone")


if __name__ == "__main__":
    main()
