"""An SVG canvas for shapely shapes, text and textured triangles. Lengths are pixels, with y downwards."""

import base64
import io
from itertools import groupby
from operator import itemgetter

import numpy as np
import shapely
from PIL import Image

from citygen.analysis.faces import TileMaterial
from citygen.analysis.text import markup_text
from citygen.arrays import Floats

SWATCH = 256  # pixels along a texture's side
LETTER = 6  # the mean width of a character, in the widest common font
INK = "#2b2a28"


class SvgCanvas:
    """Collects SVG elements in drawing order. `finish` returns the document."""

    def __init__(self, name: str) -> None:
        """`name` starts every id, so that several drawings can share a page."""
        self._name = name
        self._swatches: dict[str, str] = {}  # ids, by material
        self._definitions: list[str] = []
        self._parts: list[str] = []

    def finish(self, width: float, height: float) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" width="{width:.0f}" '
            f'height="{height:.0f}" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="11" fill="{INK}">'
            f'<defs>{"".join(self._definitions)}</defs><rect width="100%" height="100%" fill="#fff"/>\n'
            + "\n".join(self._parts)
            + "</svg>\n"
        )

    def text(self, x: float, y: float, text: str, *, room: float = np.inf, **style: object) -> None:
        """Text that would be wider than `room` is squeezed."""
        if len(text) * LETTER > room:
            style |= {"textLength": room, "lengthAdjust": "spacingAndGlyphs"}
        self._parts.append(f'<text x="{x:.1f}" y="{y:.1f}"{_attributes(style)}>{markup_text(text)}</text>')

    def badge(self, x: float, y: float, number: int, color: str) -> None:
        """A number on a pill, centred here."""
        width = 9 + 6 * len(str(number))
        self._parts.append(
            f'<rect x="{x - width / 2:.1f}" y="{y - 7:.1f}" width="{width}" height="14" rx="7" fill="{color}" '
            'stroke="#fff" stroke-width=".8"/>'
        )
        self.text(x, y + 3.4, str(number), fill="#fff", font_size=9.5, font_weight=600, text_anchor="middle")

    def shape(self, shape: shapely.Geometry, **style: object) -> None:
        """Polygons or lines. They are not filled unless `fill` says so."""
        parts = shapely.get_parts(shapely.get_parts(shape))
        is_line = shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING
        path = "".join(
            "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line.coords) + ("Z" if line.is_closed else "")
            for line in (*parts[is_line], *shapely.get_rings(parts))
            if not line.is_empty
        )
        if path:
            self._parts.append(f'<path d="{path}"{_attributes({"fill": "none", "fill_rule": "evenodd"} | style)}/>')

    def textured(self, corners: Floats, uvs: Floats, material: TileMaterial) -> None:
        """Triangles (n, 3, 2) in a material, with dashes where its texture repeats."""
        known = np.column_stack([uvs.reshape(-1, 2), np.ones(3 * len(uvs))])
        mapping, _, rank, _ = np.linalg.lstsq(known, corners.reshape(-1, 2))  # (3, 2) from u, v, 1 to x, y
        if len(corners) > 1 and np.abs(known @ mapping - corners.reshape(-1, 2)).max() > 0.5:
            for row in range(len(corners)):  # the texture is not stretched evenly
                self.textured(corners[row : row + 1], uvs[row : row + 1], material)
            return
        outline = outline_of(corners)
        if rank < 3 or "baseColorTexture" not in material.maps:
            self.shape(outline, fill="#" + _swatch(material).resize((1, 1)).tobytes().hex())
        else:
            name, matrix = f"{self._name}-{len(self._parts)}", " ".join(f"{one:.6g}" for one in mapping.ravel())
            self._definitions.append(
                f'<pattern id="{name}" href="#{self._swatch_id(material)}" '
                f'patternTransform="matrix({matrix}) scale({1 / SWATCH})"/>'
            )
            self.shape(outline, fill=f"url(#{name})")
        if rank == 3 and np.linalg.norm(mapping[:2], axis=1).min() > 12:  # closer dashes would hide the picture
            self.shape(_repeats(uvs, mapping) & outline, stroke="#fff", stroke_width=0.8, stroke_dasharray="3 3")

    def flat(self, corners: Floats, colours: Floats) -> None:
        """Triangles (n, 3, 2), each in one linear colour (n, 3), and each over those before it."""
        codes = [bytes(one).hex() for one in (255 * colours.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)]
        for code, run in groupby(zip(codes, corners.reshape(-1, 6).tolist(), strict=True), itemgetter(0)):
            path = "".join("M{:.1f},{:.1f} {:.1f},{:.1f} {:.1f},{:.1f}Z".format(*one) for _, one in run)
            self._parts.append(f'<path d="{path}" fill="#{code}"/>')

    def _swatch_id(self, material: TileMaterial) -> str:
        if material.name not in self._swatches:
            self._swatches[material.name] = name = f"{self._name}-m{len(self._swatches)}"
            file = io.BytesIO()
            _swatch(material).save(file, "JPEG", quality=82)
            size = f'width="{SWATCH}" height="{SWATCH}"'
            self._definitions.append(
                f'<pattern id="{name}" patternUnits="userSpaceOnUse" {size}><image {size} '
                f'href="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"/></pattern>'
            )
        return self._swatches[material.name]


def outline_of(corners: Floats) -> shapely.Geometry:
    """The area that triangles (n, 3, 2) cover."""
    triangles = shapely.polygons(corners)
    return shapely.union_all(triangles[shapely.area(triangles) > 0], grid_size=0.01)


def _repeats(uvs: Floats, mapping: np.ndarray) -> shapely.Geometry:
    """The lines inside these UVs' range on which u or v is whole."""
    (u0, v0), (u1, v1) = uvs.min(axis=(0, 1)), uvs.max(axis=(0, 1))
    lines = [[(u, v0), (u, v1)] for u in np.arange(np.ceil(u0 + 0.01), u1 - 0.01)]
    lines += [[(u0, v), (u1, v)] for v in np.arange(np.ceil(v0 + 0.01), v1 - 0.01)]
    return shapely.MultiLineString((np.reshape(lines, (-1, 2, 2)) @ mapping[:2] + mapping[2]).tolist())


def mean_colour(material: TileMaterial) -> Floats:
    """(3,) A material's mean colour, in linear light."""
    return (np.asarray(_swatch(material)).mean(axis=(0, 1)) / 255) ** 2.2


def _swatch(material: TileMaterial) -> Image.Image:
    """The albedo times the material's colour."""
    albedo = material.maps.get("baseColorTexture") or Image.new("RGB", (1, 1), "white")
    factor = np.array(material.described.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1, 1, 1])[:3])
    pixels = np.asarray(albedo.convert("RGB").resize((SWATCH, SWATCH), Image.Resampling.LANCZOS))
    return Image.fromarray((pixels * factor ** (1 / 2.2)).astype(np.uint8))


def _attributes(style: dict[str, object]) -> str:
    return "".join(f' {key.replace("_", "-")}="{value}"' for key, value in style.items())
