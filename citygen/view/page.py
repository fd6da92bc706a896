"""The viewer and some tiles, as one HTML file."""

import base64
import gzip
import html
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_json

from citygen.dataset.files import whole_file
from citygen.dataset.manifest import Manifest
from citygen.errors import InputError, plural
from citygen.view.bundle import page, viewer_script
from citygen.view.site import Edition, Site, describe

MOST_TILE_BYTES = 200_000_000  # a browser holds the whole page in memory, more than once
COLOUR_PIXELS, OTHER_PIXELS = 512, 256  # a texture's longest side


def write_page(folder: Path, path: Path, area: Sequence[float] | None) -> Path:
    site = Site(folder)
    manifest = site.edition.manifest if area is None else _within(site.edition.manifest, area)
    trees = {
        tile.path for tile in manifest.tiles if tile.kind == "trees"
    }  # buildings' atlases would outweigh the tiles
    manifest = replace(manifest, companions=[one for one in manifest.lods if one.tile in trees])
    if (size := sum(tile.bytes for tile in manifest.tiles)) > MOST_TILE_BYTES:
        raise InputError(
            f"{path}: {plural(len(manifest.tiles), 'tile')} of {size / 1e6:,.0f} MB are too many for one page, which "
            f"holds {MOST_TILE_BYTES / 1e6:.0f} MB. Give a smaller area=(west, south, east, north)."
        )
    scripts = [
        f'<script type="text/plain" data-route="{html.escape(route)}">{_packed(content)}</script>'
        for route, content in _contents(site, manifest)
    ]
    scripts.append(f'<script type="module">{viewer_script()}</script>')
    try:
        with whole_file(path) as file:
            file.write(page(site.folder.name, "\n".join(scripts), citygen="embedded").encode(errors="replace"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: cannot be written: {getattr(error, 'strerror', error)}. Choose another path."
        ) from None
    return path


def _within(manifest: Manifest, area: Sequence[float]) -> Manifest:
    """With only the tiles that reach into a box of degrees, and their tables and textures."""
    import shapely

    from citygen.sources.areas import area_of_box, box_in_degrees

    shape = area_of_box(box_in_degrees(area, "area")).to_crs(manifest.crs).shape
    tiles = [tile for tile in manifest.tiles if shape.intersects(shapely.box(*tile.bounds))]
    if not tiles:
        near = f"longitude {manifest.longitude:.3f}, latitude {manifest.latitude:.3f}"
        raise InputError(f"area: {area!r} holds no tile. The city lies near {near}.")
    paths = {tile.path for tile in tiles}
    tables = [table for table in manifest.tables if table.tile in paths]
    worn = tuple({f"textures/{table.object}/{base}" for table in tables for base in table.bases})
    textures = [texture for texture in manifest.textures if texture.path.startswith(worn)]
    return replace(manifest, tiles=tiles, tables=tables, textures=textures)


def _contents(site: Site, manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    yield "city", to_json(describe(site.folder, Edition(manifest, "")))
    files = [*manifest.tiles, *manifest.lods]
    for route in [f"file/{one.path}" for one in files] + [f"rows/{one.path}" for one in manifest.tables]:
        yield route, site.answer(route)
    for texture in manifest.textures:
        kind = Path(texture.path).stem.rpartition("_")[2]
        if kind != "detail":  # that is in the vertex colours already
            side = OTHER_PIXELS if kind in ("normal", "roughness") else COLOUR_PIXELS
            yield f"file/{texture.path}", _shrunk(site.answer(f"file/{texture.path}"), side, texture.path)


def _shrunk(content: bytes, side: int, name: str) -> bytes:
    from PIL import Image, ImageOps

    try:
        image = Image.open(io.BytesIO(content))
        if max(image.size) <= side:
            return content
        smaller = io.BytesIO()
        if image.mode == "RGBA":  # band by band, so that clear texels keep their colour
            bands = [ImageOps.contain(band, (side, side)) for band in image.split()]
            Image.merge("RGBA", bands).save(smaller, "PNG")
        else:
            image.thumbnail((side, side))
            image.convert("RGB").save(smaller, "JPEG", quality=85, subsampling=0)
    except OSError:
        raise InputError(f"{name}: damaged. Run citygen build again to restore it.") from None
    return smaller.getvalue()


def _packed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()
