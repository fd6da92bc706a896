"""Users' meshes: GLB and OBJ files.

trimesh reads the geometry. Materials are read here, since trimesh passes over a missing texture in silence,
rounds colours to bytes and knows only one of an MTL's maps.
"""

import io
import re
import struct
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image as Pillow

from citygen.arrays import Floats, Ints
from citygen.config.document import missing_file
from citygen.digests import digest_bytes, digest_values
from citygen.errors import InputError
from citygen.facades.mesh_files.contents import MTL_MAPS, FileMaterial, FilePrimitive, beside
from citygen.facades.mesh_files.gltf import glb_chunks, read_glb
from citygen.facades.mesh_files.obj import libraries_of, map_file, read_obj, read_text, statements
from citygen.facades.model import PLINTH, ROOF, WALL, Model, Submesh
from citygen.materials import images
from citygen.materials.material import Image, MapKind, Material, image_name

MAX_TRIANGLES = 200_000  # a mesh is placed thousands of times
SMALLEST, LARGEST = 0.001, 10_000.0  # metres
COLOUR_PREFIX = re.compile(r"colou?r_(.+)")
# What parsers raise on a damaged file.
PARSE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    AssertionError,
    ArithmeticError,
    RuntimeError,
    struct.error,
)


def load_model(path: Path, name: str, size: tuple[float, float] | None, cache: Path, where: str) -> Model:
    """The mesh in `path`, with one submesh for each material. Its images are written into `cache`."""
    try:
        with np.errstate(all="ignore"):
            submeshes = _submeshes(path, name, cache)
        return Model(name, size or _reach(submeshes), submeshes)
    except InputError as error:
        raise InputError(f"{where}: {path}: {error}") from None
    except OSError as error:
        raise InputError(f"{where}: {path}: {error.strerror}: {error.filename}. Check its permissions.") from None
    except (*PARSE_ERRORS, MemoryError):
        kind = path.suffix[1:].upper()
        raise InputError(f"{where}: {path}: not a readable {kind} file. Export it again.") from None


def files_of_mesh(path: Path) -> list[Path]:
    """A mesh file, with the material files and images that it names, whether or not they exist."""
    files = [path]
    with suppress(OSError, InputError, *PARSE_ERRORS):
        if path.suffix.lower() == ".glb":
            header, _ = glb_chunks(path.read_bytes())
            uris = [entry["uri"] for entry in header.get("images", []) if "uri" in entry]
            files += [beside(path, unquote(uri)) for uri in uris if not uri.startswith("data:")]
        elif path.suffix.lower() == ".obj":
            libraries = libraries_of(path, read_text(path))
            files += libraries
            for library in filter(Path.is_file, libraries):
                files += [map_file(library, value) for key, value in statements(library) if key in MTL_MAPS]
    return list(dict.fromkeys(files))


def _submeshes(path: Path, name: str, cache: Path) -> list[Submesh]:
    read = {".glb": read_glb, ".obj": read_obj}.get(path.suffix.lower())
    if read is None:
        raise InputError("a mesh is a .glb or an .obj file. Export it as one of those.")
    if not path.is_file():
        raise InputError(missing_file(path))
    materials, parts = read(path)
    if (count := sum(len(part.geometry["faces"]) for part in parts)) > MAX_TRIANGLES:
        raise InputError(f"it has {count:,} triangles, and the most is {MAX_TRIANGLES:,}. Simplify it.")
    submeshes = []
    for index in sorted({part.material for part in parts}):
        corners = np.concatenate([_corners(part) for part in parts if part.material == index])
        if not len(corners):
            continue
        source = materials[index]
        namesakes = sum(other.name == source.name for other in materials[:index])
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{path.stem[:40]}_{source.name[:40]}")
        digest = digest_values(name, path.name, source.name, namesakes)[:8]
        role = re.sub(r"\.\d{3}$", "", source.name)  # Blender numbers its copies
        material: Material | str = role.lower()
        if material not in (WALL, PLINTH, ROOF):
            material = _material(source, f"{stem}_mesh_{digest}", cache)  # the viewer knows it by its ending
        parameter = COLOUR_PREFIX.fullmatch(role)
        submeshes.append(_welded(corners, material, parameter[1] if parameter else None))
    if not submeshes:
        raise InputError("it has no triangles with an area. Export it again, with its faces.")
    return submeshes


def _reach(submeshes: list[Submesh]) -> tuple[float, float]:
    """A mesh's default size: how far it reaches right of its origin and above it."""
    width, height, _ = np.max([submesh.positions.max(axis=0) for submesh in submeshes], axis=0).tolist()
    if min(width, height) < SMALLEST:
        raise InputError(
            f"it reaches {width:g} m right of its origin and {height:g} m above it. "
            "Put the origin at its bottom left, with x right and y up, or give it a size."
        )
    return round(width, 6), round(height, 6)


def _corners(part: FilePrimitive) -> Floats:
    """Position, normal, UV and colour at each corner of the triangles that have an area. (triangles, 3, 12)"""
    faces: Ints = np.asarray(part.geometry["faces"], np.int64).reshape(-1, 3)
    linear = part.matrix[:3, :3]
    mirrored = np.linalg.det(linear) < 0
    if mirrored:
        faces = faces[:, ::-1]
    positions = (np.asarray(part.geometry["vertices"], float) @ linear.T + part.matrix[:3, 3])[faces]
    uv = getattr(part.geometry.get("visual"), "uv", None)
    uvs = np.zeros((len(faces), 3, 2)) if uv is None else np.asarray(uv, float)[faces][..., :2] * [1, -1] + [0, 1]
    colors = np.ones((len(faces), 3, 4))
    if part.colors is not None:
        colors[..., :3] = part.colors[faces][..., :3]
    if not all(np.isfinite(values).all() for values in (positions, uvs, colors)):
        raise InputError("some of its vertices are not finite numbers. Delete them and export it again.")
    if (reach := np.abs(positions).max(initial=0)) > LARGEST:
        raise InputError(f"it reaches {reach:,.0f} m from its origin. Model it in metres, near the origin.")

    flat = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])
    doubled_areas = np.linalg.norm(flat, axis=1)
    normals = np.repeat((flat / doubled_areas[:, None])[:, None], 3, axis=1)
    if (stated := part.geometry.get("vertex_normals")) is not None:
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]) * (-1 if mirrored else 1)
        turned = (np.asarray(stated, float) @ cofactors.T)[faces]
        turned /= np.linalg.norm(turned, axis=2, keepdims=True)
        normals = np.where(np.isfinite(turned).all(axis=2, keepdims=True), turned, normals)
    return np.concatenate([positions, normals, uvs, (colors.clip(0, 1) * 255).round()], axis=2)[doubled_areas > 1e-12]


def _welded(corners: Floats, material: Material | str, colour: str | None) -> Submesh:
    """A submesh from triangle corners (triangles, 3, 12), with equal vertices merged."""
    vertices, indices = np.unique(corners.reshape(-1, 12).astype(np.float32) + 0, axis=0, return_inverse=True)
    positions, normals, uvs, colors = (values.copy() for values in np.split(vertices, [3, 6, 8], axis=1))
    triangles = indices.reshape(-1, 3).astype(np.uint32)
    return Submesh(material, positions, normals, uvs, colors.astype(np.uint8), triangles, colour)


def _material(source: FileMaterial, name: str, cache: Path) -> Material:
    factors = np.array([*source.color, source.roughness, source.metallic], float)
    if not np.isfinite(factors).all():
        raise InputError(f'the material "{source.name}" has a value that is not a finite number. Correct it.')
    red, green, blue, roughness, metallic = factors.clip(0, 1).round(5).tolist()
    maps = {kind: _image(image, source.name, name, kind, cache) for kind, image in source.maps.items()}
    return Material(name, maps, (red, green, blue), roughness, metallic)


def _image(source: Path | bytes, stated: str, material: str, kind: MapKind, cache: Path) -> Image:
    """Checks a material's image, and copies it into `cache`. `stated` is the material's name in the mesh file."""
    what = f'the {kind} map of "{stated}"' + (f", {source}" if isinstance(source, Path) else "")
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{what}: {missing_file(source)}")
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        with Pillow.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            image.load()
            suffix = images.SUFFIXES[str(image.format)]
    except (OSError, SyntaxError, ValueError, Pillow.DecompressionBombError):
        raise InputError(f"{what}: not a readable PNG or JPEG. Save it again as one of those.") from None
    identity = digest_bytes(data)
    path = cache / f"mesh-{identity}{suffix}"
    if not path.is_file():
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(uuid.uuid4().hex)  # another build may be writing it too
        partial.write_bytes(data)
        partial.replace(path)
    return Image(image_name(material, kind, suffix), path, identity)
