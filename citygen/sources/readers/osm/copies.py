"""Copies of OpenStreetMap files that cannot be read as they are."""

import ctypes
import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import osmium

from citygen.sources.readers.layer import OpenRequest

BUFFER_BYTES = 1 << 19  # a writer may hold twenty of these, and their text


@contextmanager
def writing(target: Path | osmium.io.File) -> Iterator[osmium.SimpleWriter]:
    """A writer that may fail, as on a full disk, without ending the process."""
    writer = osmium.SimpleWriter(
        target if isinstance(target, osmium.io.File) else str(target), BUFFER_BYTES, overwrite=True
    )
    try:
        yield writer
        writer.close()
    except BaseException as error:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(writer))  # never freed, since a failed writer's destructor aborts
        if str(error).startswith("Write failed"):
            raise OSError(errno.EIO, str(error)) from None
        raise


def merged(location: Path, request: OpenRequest) -> Path:
    """A copy with only the newest version of each object. It is made in memory."""
    merger = osmium.MergeInputReader()
    merger.add_file(str(location))
    with writing(copy := request.new_file("merged.osm.pbf")) as writer:
        merger.apply(writer, simplify=True)
    return copy


def mended(location: Path, request: OpenRequest) -> Path:
    """A copy without what libosmium refuses to write as OPL: nodes beyond 180° or 90°, and text that is not UTF-8."""
    with writing(raw := request.new_file("raw.osm")) as writer:
        for item in osmium.FileProcessor(str(location)):
            if not isinstance(item, osmium.osm.Node) or item.location.valid():
                writer.add(item)
    with raw.open(encoding="utf-8", errors="replace") as lines, (copy := raw.with_stem("mended")).open("wb") as file:
        file.writelines(map(str.encode, lines))
    raw.unlink()
    return copy
