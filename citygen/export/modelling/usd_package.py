"""A USDZ package whose bytes depend on its files alone. USD's own writer stores the local time of each."""

import shutil
import struct
import zipfile
from pathlib import Path

ALIGNMENT = 64  # USDZ is an uncompressed zip in which each file's data starts at a multiple of this
HEADER_BYTES = 30  # of a zip's local header, before the file's name and the extra field
PADDING, PADDING_ID = struct.Struct("<HH"), 0x1986  # an extra field's id and length; USD pads with this id
UNIX = 3


def write_package(folder: Path, paths: list[str], out: Path) -> None:
    """Pack the files at `paths` within `folder`, in that order. The first is the root layer."""
    with out.open("wb") as file, zipfile.ZipFile(file, "w") as package:
        for path in paths:
            member = zipfile.ZipInfo(path)  # dated 1 January 1980
            member.create_system, member.file_size = UNIX, (folder / path).stat().st_size
            padding = -(file.tell() + HEADER_BYTES + len(path.encode()) + PADDING.size) % ALIGNMENT
            member.extra = PADDING.pack(PADDING_ID, padding) + bytes(padding)
            with (folder / path).open("rb") as source, package.open(member, "w") as packed:
                shutil.copyfileobj(source, packed)
