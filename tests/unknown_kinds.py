"""A build with a kind of object that citygen has no code for."""

import json

import pyarrow as pa
from helpers import box, config, frame, manifest

import citygen

USES = {"rails": "fence", "b": "house"}  # by object


def fenced(*, houses=True, traits=None):
    """Three fences 2 m tall, at x = 200, 230 and 1,200, and perhaps a house at x = 100.

    The fences are built as thin buildings. Then their kind is renamed, and all that only buildings have is removed.
    """
    shapes = [box(), *(box(20, 2, x) for x in (200, 230, 1200))]
    source = frame(shapes, id=["house", "f0", "f1", "f2"], height=[6, 2, 2, 2], use=["house", *["fence"] * 3])
    objects = [{"name": name, "vector_tag": f"use={use}", "height_tag": "height"} for name, use in USES.items()]
    city = citygen.build(source, config({"objects": objects[: 1 + houses]}), jobs=1)
    listed = manifest(city)
    listed["objects"]["rails"] = {}
    listed["kinds"] = {"fences": traits} if traits else {}
    for entry in (entry for entry in listed["tiles"] + listed["tables"] if entry["object"] == "rails"):
        entry["kind"] = "fences"
    for path in (city.path / entry["path"] for entry in listed["tables"] if entry["object"] == "rails"):
        rows = pa.ipc.open_file(path.read_bytes()).read_all()
        for name in ("floors", "base_z"):
            rows = rows.set_column(rows.column_names.index(name), name, pa.nulls(len(rows), rows[name].type))
        rows = rows.select(range(rows.column_names.index("geometry") + 1))
        with pa.ipc.new_file(str(path), rows.schema) as writer:
            writer.write_table(rows)
    (city.path / "manifest.json").write_text(json.dumps(listed))
    return citygen.open(city.path)
