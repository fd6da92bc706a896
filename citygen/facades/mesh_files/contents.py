"""What a mesh file holds, whatever its format."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from citygen.arrays import Floats
from citygen.errors import InputError
from citygen.materials.files import ROUGHNESS
from citygen.materials.material import WHITE, Color, MapKind

MTL_MAPS: dict[str, MapKind] = {
    "map_kd": "albedo",
    "norm": "normal",
    "map_bump": "normal",  # as Blender writes it
    "map_pr": "roughness",
    "map_ke": "emissive",
}


@dataclass
class FileMaterial:
    """A material as a mesh file states it. A map is an image's path, or its bytes."""

    name: str = ""
    color: Color = WHITE
    roughness: float = ROUGHNESS
    metallic: float = 0.0
    maps: dict[MapKind, Path | bytes] = field(default_factory=dict)


class FilePrimitive(NamedTuple):
    """Triangles of one material as trimesh read them, with the transform of their node."""

    material: int  # an index into the file's materials
    geometry: dict[str, Any]
    colors: Floats | None  # (vertices, 3 or 4) linear, from 0 to 1
    matrix: Floats  # (4, 4)


def beside(path: Path, name: str) -> Path:
    """The path of a file that the file at `path` refers to as `name`.

    Exporters often write their own machine's folders, so the bare name beside `path` is tried too.
    """
    if "://" in name or name.startswith(("//", "\\\\")):
        raise InputError(f"it names {name}, and citygen fetches nothing. Save that beside the mesh, and name it there.")
    stated, bare = path.parent / name.replace("\\", "/"), path.parent / PureWindowsPath(name).name
    return bare if not stated.is_file() and bare.is_file() else stated
