"""One list of materials for a whole export, and their images in a folder beside it."""

import io
import re
from dataclasses import replace
from functools import partial

import numpy as np
import PIL.Image

from citygen.digests import digest_code, digest_values
from citygen.errors import InputError
from citygen.export.ledger import Ledger, Output
from citygen.export.modelling.shades import shaded, to_srgb
from citygen.export.request import Export, Options, Piece
from citygen.materials.material import WHITE, Color, Image, Material
from citygen.materials.pictures import to_linear

JPEG_QUALITY = 92
UNUSED_MAPS = ("detail", "occlusion")  # the first is in the vertex colours already; only low detail has the second


def plain(name: str) -> str:
    """A name that any file system and format takes. Different names stay different."""
    safe = re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
    return safe if safe == name else f"{safe}_{digest_values(name)[:6]}"


class Shelf:
    def __init__(self, export: Export, ledger: Ledger, *, untextured: bool = True) -> None:
        """Reads each tile, to learn which shades it wears. `untextured` is as for `shaded`."""
        stem, _, suffix = export.out.name.rpartition(".")
        self.folder = f"{plain(stem)}_{suffix}"
        self.materials: dict[str, Material] = {}  # by their names in the export
        self.names: dict[str, dict[str, str]] = {}  # those names, by piece and the name in its shaded scene
        self.images: dict[str, Output] = {}
        self._textures = export.textures
        survey = partial(_worn, replace(export.for_workers(), options=Options()), untextured)
        found = {}
        seen: dict[str, Material] = {}  # so that embedded images are held once
        for name, materials in ledger.workers.map(survey, export.pieces):
            found[name] = [(look := self.look(one), seen.setdefault(look, one)) for one in materials]
        names: dict[str, str] = {}
        for piece in export.pieces:
            for look, material in found[piece.name]:
                if look not in names:
                    names[look] = material.name
                    while names[look] in self.materials:  # two objects drew it differently
                        names[look] += f"_{piece.tile.object}"
                    self.materials[names[look]] = material
            self.names[piece.name] = {material.name: names[look] for look, material in found[piece.name]}

    def look(self, material: Material) -> str:
        maps = {kind: self._digest(image) for kind, image in material.maps.items()}
        return digest_values(vars(material) | {"maps": maps})

    def copy(self, image: Image) -> str:
        """Its path from the export's file. The ledger is then to write `images`."""
        stem, _, suffix = image.name.rpartition(".")
        return self._add(stem, suffix, image, partial(_read, image))

    def albedo(self, name: str) -> str:
        """With the material's colour multiplied in, since many readers drop the colour of a textured material."""
        material = self.materials[name]
        image, has_alpha = material.maps["albedo"], material.cutout is not None
        if material.color == WHITE and not has_alpha and image.name.endswith(".jpg"):
            return self.copy(image)
        suffix = "png" if has_alpha or image.name.endswith(".png") else "jpg"
        return self._add(name, suffix, image, partial(_dyed, image, material.color, material.cutout, suffix))

    def grey(self, image: Image, what: str, channel: int, factor: float) -> str:
        """One channel of a packed map."""
        stem = image.name.rpartition(".")[0].removesuffix("_roughness")
        return self._add(f"{stem}_{what}", "jpg", image, partial(_grey, image, channel, factor))

    def mask(self, name: str) -> str:
        material = self.materials[name]
        image = material.maps["albedo"]
        return self._add(f"{name}_mask", "png", image, partial(_mask, image, material.cutout or 0))

    def _digest(self, image: Image) -> str:
        return self._textures.get(image.identity, image.identity)

    def _add(self, stem: str, suffix: str, source: Image, make: partial[list[bytes]]) -> str:
        inputs = digest_values(digest_code(), self._digest(source), make.func.__name__, make.args[1:])
        output = Output(f"{self.folder}/{plain(stem)}.{suffix}", inputs, make)
        if self.images.setdefault(output.path.casefold(), output).inputs != inputs:
            return self._add(f"{stem}_{inputs[:6]}", suffix, source, make)
        return self.images[output.path.casefold()].path


def _worn(export: Export, untextured: bool, piece: Piece) -> tuple[str, list[Material]]:
    materials = shaded(export.scene(piece), untextured=untextured).materials
    return piece.name, [
        replace(one, maps={kind: image for kind, image in one.maps.items() if kind not in UNUSED_MAPS})
        for one in materials
    ]


def _pixels(image: Image) -> np.ndarray:
    """(rows, columns, 4)"""
    try:
        with PIL.Image.open(io.BytesIO(image.read())) as picture:
            is_deep = picture.mode.startswith("I;16")  # Pillow would clip 16-bit grey, not scale it
            narrow = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)) if is_deep else picture
            return np.asarray(narrow.convert("RGBA"))
    except (OSError, SyntaxError, ValueError):
        raise InputError(f"{image.path}: not a readable image. Build again to restore it.") from None


def _read(image: Image) -> list[bytes]:
    return [image.read()]


def _encoded(pixels: np.ndarray, suffix: str) -> list[bytes]:
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "PNG" if suffix == "png" else "JPEG", quality=JPEG_QUALITY)
    return [file.getvalue()]


def _solid(pixels: np.ndarray, cutout: float) -> np.ndarray:
    return (pixels[..., 3] >= 255 * cutout) * np.uint8(255)


def _dyed(image: Image, colour: Color, cutout: float | None, suffix: str) -> list[bytes]:
    pixels = _pixels(image)
    tables = np.rint(255 * to_srgb(np.outer(colour, to_linear(np.arange(256))))).astype(np.uint8)
    channels = [table[pixels[..., channel]] for channel, table in enumerate(tables)]
    return _encoded(np.dstack(channels if cutout is None else [*channels, _solid(pixels, cutout)]), suffix)


def _grey(image: Image, channel: int, factor: float) -> list[bytes]:
    return _encoded(np.rint(_pixels(image)[..., channel] * float(factor)).astype(np.uint8), "jpg")


def _mask(image: Image, cutout: float) -> list[bytes]:
    """As grey and as alpha, since readers differ in which they take."""
    return _encoded(np.dstack([_solid(_pixels(image), cutout)] * 2), "png")
