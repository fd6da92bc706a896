"""Users' meshes: GLB and OBJ files.

trimesh reads the geometry. Materials are read here, since trimesh passes over a missing texture in silence,
rounds colours to bytes and knows only one of an MTL's maps.
"""

import base64
import io
import json
import re
import struct
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from PIL import Image as Pillow

from citygen.arrays import Floats, Ints
from citygen.config.document import missing_file
from citygen.digests import digest_bytes, digest_values
from citygen.errors import InputError
from citygen.facades.model import PLINTH, ROOF, WALL, Model, Piece
from citygen.materials import pictures
from citygen.materials.files import ROUGHNESS
from citygen.materials.material import WHITE, Color, Image, MapKind, Material, image_name

MOST_TRIANGLES = 200_000  # a mesh is placed thousands of times
MOST_NODES = 100_000  # also ends a cycle of nodes
SMALLEST, LARGEST = 0.001, 10_000.0  # metres
COLOUR_PREFIX = re.compile(r"colou?r_(.+)")
COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization", "KHR_texture_basisu")
MTL_MAPS: dict[str, MapKind] = {
    "map_kd": "albedo",
    "norm": "normal",
    "map_bump": "normal",  # as Blender writes it
    "map_pr": "roughness",
    "map_ke": "emissive",
}
MTL_OPTIONS = re.compile(r"^(-(imfchan|type)\s+\w+\s+|-[a-z]+(\s+(on|off|-?[\d.]+)(?=\s))+\s+)*")
# What parsers raise on a damaged file.
DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    AssertionError,
    ArithmeticError,
    RuntimeError,
    struct.error,
)


@dataclass
class Look:
    """A material as its file states it."""

    name: str = ""
    color: Color = WHITE
    roughness: float = ROUGHNESS
    metallic: float = 0.0
    maps: dict[MapKind, Path | bytes] = field(default_factory=dict)


class Part(NamedTuple):
    """Triangles as trimesh read them, and where a node puts them."""

    look: int
    geometry: dict[str, Any]
    colors: Floats | None  # (vertices, 3 or 4) linear, from 0 to 1
    matrix: Floats  # (4, 4)


def load_model(path: Path, name: str, size: tuple[float, float] | None, cache: Path, where: str) -> Model:
    """The mesh in `path`, with one piece for each material. Its images are written into `cache`."""
    try:
        with np.errstate(all="ignore"):
            pieces = _pieces(path, name, cache)
        return Model(name, size or _reach(pieces), pieces)
    except InputError as error:
        raise InputError(f"{where}: {path}: {error}") from None
    except OSError as error:
        raise InputError(f"{where}: {path}: {error.strerror}: {error.filename}. Check its permissions.") from None
    except (*DAMAGE, MemoryError):
        kind = path.suffix[1:].upper()
        raise InputError(f"{where}: {path}: not a readable {kind} file. Export it again.") from None


def files_of_mesh(path: Path) -> list[Path]:
    """The file and those that it names, whether or not they exist."""
    files = [path]
    with suppress(OSError, InputError, *DAMAGE):
        if path.suffix.lower() == ".glb":
            header, _ = _glb_chunks(path.read_bytes())
            uris = [entry["uri"] for entry in header.get("images", []) if "uri" in entry]
            files += [_beside(path, unquote(uri)) for uri in uris if not uri.startswith("data:")]
        elif path.suffix.lower() == ".obj":
            libraries = _libraries(path, _text(path))
            files += libraries
            for library in filter(Path.is_file, libraries):
                files += [_map_file(library, value) for key, value in _statements(library) if key in MTL_MAPS]
    return list(dict.fromkeys(files))


def _pieces(path: Path, name: str, cache: Path) -> list[Piece]:
    read = {".glb": _read_glb, ".obj": _read_obj}.get(path.suffix.lower())
    if read is None:
        raise InputError("a mesh is a .glb or an .obj file. Export it as one of those.")
    if not path.is_file():
        raise InputError(missing_file(path))
    looks, parts = read(path)
    if (count := sum(len(part.geometry["faces"]) for part in parts)) > MOST_TRIANGLES:
        raise InputError(f"it has {count:,} triangles, and the most is {MOST_TRIANGLES:,}. Simplify it.")
    pieces = []
    for index in sorted({part.look for part in parts}):
        corners = np.concatenate([_corners(part) for part in parts if part.look == index])
        if not len(corners):
            continue
        look = looks[index]
        namesakes = sum(other.name == look.name for other in looks[:index])
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{path.stem[:40]}_{look.name[:40]}")
        digest = digest_values(name, path.name, look.name, namesakes)[:8]
        role = re.sub(r"\.\d{3}$", "", look.name)  # Blender numbers its copies
        material: Material | str = role.lower()
        if material not in (WALL, PLINTH, ROOF):
            material = _material(look, f"{stem}_mesh_{digest}", cache)  # the viewer knows it by its ending
        parameter = COLOUR_PREFIX.fullmatch(role)
        pieces.append(_welded(corners, material, parameter[1] if parameter else None))
    if not pieces:
        raise InputError("it has no triangles with an area. Export it again, with its faces.")
    return pieces


def _reach(pieces: list[Piece]) -> tuple[float, float]:
    width, height, _ = np.max([piece.positions.max(axis=0) for piece in pieces], axis=0).tolist()
    if min(width, height) < SMALLEST:
        raise InputError(
            f"it reaches {width:g} m right of its origin and {height:g} m above it. "
            "Put the origin at its bottom left, with x right and y up, or give it a size."
        )
    return round(width, 6), round(height, 6)


def _corners(part: Part) -> Floats:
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


def _welded(corners: Floats, material: Material | str, colour: str | None) -> Piece:
    vertices, indices = np.unique(corners.reshape(-1, 12).astype(np.float32) + 0, axis=0, return_inverse=True)
    positions, normals, uvs, colors = (values.copy() for values in np.split(vertices, [3, 6, 8], axis=1))
    triangles = indices.reshape(-1, 3).astype(np.uint32)
    return Piece(material, positions, normals, uvs, colors.astype(np.uint8), triangles, colour)


def _material(look: Look, name: str, cache: Path) -> Material:
    factors = np.array([*look.color, look.roughness, look.metallic], float)
    if not np.isfinite(factors).all():
        raise InputError(f'the material "{look.name}" has a value that is not a finite number. Correct it.')
    red, green, blue, roughness, metallic = factors.clip(0, 1).round(5).tolist()
    maps = {kind: _image(source, look.name, name, kind, cache) for kind, source in look.maps.items()}
    return Material(name, maps, (red, green, blue), roughness, metallic)


def _image(source: Path | bytes, stated: str, material: str, kind: MapKind, cache: Path) -> Image:
    what = f'the {kind} map of "{stated}"' + (f", {source}" if isinstance(source, Path) else "")
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{what}: {missing_file(source)}")
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        with Pillow.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            image.load()
            suffix = pictures.SUFFIXES[str(image.format)]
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


def _beside(path: Path, name: str) -> Path:
    """The file that `path` names. Exporters leave their own machine's folders in, so the bare name is tried too."""
    if "://" in name or name.startswith(("//", "\\\\")):
        raise InputError(f"it names {name}, and citygen fetches nothing. Save that beside the mesh, and name it there.")
    stated, bare = path.parent / name.replace("\\", "/"), path.parent / PureWindowsPath(name).name
    return bare if not stated.is_file() and bare.is_file() else stated


def _glb_chunks(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and the binary chunk with its header."""
    magic, version, _, length = struct.unpack_from("<4sIII", data)
    if (magic, version) != (b"glTF", 2):
        raise ValueError("not glTF 2")
    return json.loads(data[20 : 20 + length]), data[20 + length :]


def _read_glb(path: Path) -> tuple[list[Look], list[Part]]:
    from trimesh.exchange.gltf import load_glb

    header, binary = _glb_chunks(path.read_bytes())
    for extension in header.get("extensionsRequired", []):
        if extension in COMPRESSIONS:
            raise InputError(f"it needs {extension}. Export it again without compression.")
    if any("uri" in buffer for buffer in header.get("buffers", [])):
        raise InputError("its geometry is outside the GLB. Export it again as one binary file.")
    if not header.get("meshes"):
        return [], []
    looks = [*(_gltf_look(path, header, binary[8:], entry) for entry in header.get("materials", [])), Look()]

    # trimesh gets materials that hold nothing but their number. Without one, a primitive would lose its UVs.
    header.pop("images", None)
    header["materials"] = [{"name": str(index)} for index in range(len(looks))]
    for mesh in header["meshes"]:
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(looks) - 1)
    for node in header.get("nodes", []):
        node.pop("camera", None)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    start = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(binary), len(text), b"JSON")
    scene = load_glb(io.BytesIO(start + text + binary))

    parts = []
    for geometry, matrix in _placed(scene):
        if "faces" in geometry:  # not points or lines
            colors = geometry["visual"].vertex_attributes.get("color")
            if colors is not None and colors.dtype.kind == "u":
                colors = colors / np.iinfo(colors.dtype).max
            parts.append(Part(int(geometry["visual"].material.name), geometry, colors, matrix))
    return looks, parts


def _placed(scene: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Floats]]:
    """Each geometry of a scene, with the product of its nodes' matrices."""
    children: dict[str, list[dict[str, Any]]] = {}
    for edge in scene["graph"]:
        children.setdefault(edge["frame_from"], []).append(edge)
    waiting = [(edge, np.eye(4)) for edge in children.get(scene["base_frame"], [])]
    for _ in range(MOST_NODES):
        if not waiting:
            return
        edge, above = waiting.pop()
        matrix = above @ edge["matrix"]
        if "geometry" in edge:
            yield scene["geometry"][edge["geometry"]], matrix
        waiting += [(child, matrix) for child in children.get(edge["frame_to"], [])]
    raise InputError(f"it has over {MOST_NODES:,} nodes, or a cycle of them. Join its objects and export it again.")


def _gltf_look(path: Path, header: dict[str, Any], binary: bytes, entry: dict[str, Any]) -> Look:
    def source(slot: dict[str, Any]) -> Path | bytes:
        texture = header["textures"][slot["index"]]
        if "source" not in texture:
            raise InputError("it has a texture that is neither PNG nor JPEG. Export it again with those.")
        image = header["images"][texture["source"]]
        if "bufferView" in image:
            view = header["bufferViews"][image["bufferView"]]
            return binary[view.get("byteOffset", 0) :][: view["byteLength"]]
        uri = image["uri"]
        return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else _beside(path, unquote(uri))

    pbr = entry.get("pbrMetallicRoughness", {})
    slots: dict[MapKind, Any] = {
        "albedo": pbr.get("baseColorTexture"),
        "normal": entry.get("normalTexture"),
        "roughness": pbr.get("metallicRoughnessTexture"),
        "emissive": entry.get("emissiveTexture"),
    }
    red, green, blue, _ = pbr.get("baseColorFactor", [1, 1, 1, 1])
    maps = {kind: source(slot) for kind, slot in slots.items() if slot}
    name = str(entry.get("name", ""))
    return Look(name, (red, green, blue), pbr.get("roughnessFactor", 1), pbr.get("metallicFactor", 1), maps)


def _read_obj(path: Path) -> tuple[list[Look], list[Part]]:
    from trimesh.exchange.obj import load_obj

    text = _text(path)
    if not re.search(r"^f\s", text, re.MULTILINE):
        return [], []
    stated = {look.name: look for library in _libraries(path, text) for look in _read_mtl(library)}
    names = {"": 0}

    def numbered(use: re.Match[str]) -> str:
        return f"usemtl {names.setdefault(use[1].strip(), len(names))}"

    # trimesh gets materials that hold nothing but their number.
    text = re.sub(r"^usemtl\b(.*)$", numbered, re.sub(r"#.*|^mtllib\b.*", "", text, flags=re.MULTILINE), flags=re.M)
    library: Any = {"numbers": "".join(f"newmtl {number}\n" for number in names.values())}
    scene = load_obj(io.StringIO(f"mtllib numbers\nusemtl 0\n{text}"), resolver=library)
    parts = []
    for geometry in scene["geometry"].values():
        colors = geometry.get("vertex_colors")
        if colors is not None:
            colors = pictures.to_linear(colors if colors.max() > 1 else colors * 255)
        parts.append(Part(int(geometry["visual"].material.name), geometry, colors, np.eye(4)))
    return [stated.get(name, Look(name)) for name in names], parts


def _read_mtl(library: Path) -> list[Look]:
    if not library.is_file():
        raise InputError(f"its materials, {library}: {missing_file(library)}")
    looks = [Look()]
    for key, value in _statements(library):
        look = looks[-1]
        try:
            if key == "newmtl":
                looks.append(Look(value))
            elif key in MTL_MAPS:
                look.maps[MTL_MAPS[key]] = _map_file(library, value)
            elif key == "kd":
                red, green, blue = (list(map(float, value.split())) * 3)[:3]
                look.color = red, green, blue
            elif key == "ns" and look.roughness == ROUGHNESS:
                look.roughness = 1 - (min(max(float(value), 0), 1000) / 1000) ** 0.5  # as Blender converts it
            elif key == "pr":
                look.roughness = float(value)
            elif key == "pm":
                look.metallic = float(value)
        except ValueError:
            raise InputError(f'{library}: "{key} {value}" is not made of numbers. Correct it.') from None
    for look in looks:  # a map stands in place of its factor
        look.color = WHITE if "albedo" in look.maps else look.color
        look.roughness = 1.0 if "roughness" in look.maps else look.roughness
    return looks[1:]


def _text(path: Path) -> str:
    """With its words one space apart, and no line indented."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return re.sub(r"^ | $", "", re.sub(r"[ \t]+", " ", text), flags=re.MULTILINE)


def _libraries(path: Path, text: str) -> list[Path]:
    lines = re.findall(r"^mtllib (.+)$", text, re.MULTILINE)
    return [_beside(path, name) for line in lines for name in re.split(r"(?<=\.mtl) ", line)]


def _statements(library: Path) -> list[tuple[str, str]]:
    return [(key.lower(), value) for key, value in re.findall(r"^(\w+) (.+)$", _text(library), re.MULTILINE)]


def _map_file(library: Path, value: str) -> Path:
    return _beside(library, MTL_OPTIONS.sub("", value))
