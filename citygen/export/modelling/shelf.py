"""One list of materials for a whole export, and their images in a folder beside it."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from citygen.digests import digest_code, digest_values
from citygen.export.ledger import Ledger, Output
from citygen.export.looks import Looks
from citygen.export.modelling.shades import shaded_piece
from citygen.export.request import Export, Options, Piece
from citygen.export.textures import decoded, encoded
from citygen.materials.material import WHITE, Color, Image, Material
from citygen.materials.pictures import to_linear, to_srgb


def plain(name: str) -> str:
    """A name that any file system and format takes. Different names stay different."""
    safe = re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
    return safe if safe == name else f"{safe}_{digest_values(name)[:6]}"


class TextureExporter:
    def __init__(self, export: Export, ledger: Ledger, *, untextured: bool = True) -> None:
        """Reads each tile, to learn which shades it wears. `untextured` is as for `shaded`."""
        stem, _, suffix = export.out.name.rpartition(".")
        self.folder = f"{plain(stem)}_{suffix}"
        self.names: dict[str, dict[str, str]] = {}  # in the export, by piece and the name in its shaded scene
        self.images: dict[str, Output] = {}
        survey = partial(_worn, replace(export.for_workers(), options=Options()), untextured)
        looks, found = Looks(export.textures), dict[str, list[Material]]()
        for name, materials in ledger.workers.map(survey, export.pieces):  # they come in any order
            found[name] = list(map(looks.shared, materials))
        for piece in export.pieces:
            numbers = {one.name: looks.number(one, piece.tile.object) for one in found[piece.name]}
            self.names[piece.name] = {name: looks.materials[number].name for name, number in numbers.items()}
        self.materials = {one.name: one for one in looks.materials}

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

    def _add(self, stem: str, suffix: str, source: Image, make: partial[list[bytes]]) -> str:
        inputs = digest_values(digest_code(), source.identity, make.func.__name__, make.args[1:])
        output = Output(f"{self.folder}/{plain(stem)}.{suffix}", inputs, make)
        if self.images.setdefault(output.path.casefold(), output).inputs != inputs:
            return self._add(f"{stem}_{inputs[:6]}", suffix, source, make)
        return self.images[output.path.casefold()].path


def _worn(export: Export, untextured: bool, piece: Piece) -> tuple[str, list[Material]]:
    return piece.name, shaded_piece(export, piece, untextured=untextured).materials


def _pixels(image: Image) -> np.ndarray:
    return decoded(image.read(), image.path)


def _read(image: Image) -> list[bytes]:
    return [image.read()]


def _solid(pixels: np.ndarray, cutout: float) -> np.ndarray:
    return (pixels[..., 3] >= 255 * cutout) * np.uint8(255)


def _dyed(image: Image, colour: Color, cutout: float | None, suffix: str) -> list[bytes]:
    pixels = _pixels(image)
    tables = np.rint(to_srgb(np.outer(colour, to_linear(np.arange(256))))).astype(np.uint8)
    channels = [table[pixels[..., channel]] for channel, table in enumerate(tables)]
    return encoded(np.dstack(channels if cutout is None else [*channels, _solid(pixels, cutout)]), suffix)


def _grey(image: Image, channel: int, factor: float) -> list[bytes]:
    return encoded(np.rint(_pixels(image)[..., channel] * float(factor)).astype(np.uint8), "jpg")


def _mask(image: Image, cutout: float) -> list[bytes]:
    """As grey and as alpha, since readers differ in which they take."""
    return encoded(np.dstack([_solid(_pixels(image), cutout)] * 2), "png")
