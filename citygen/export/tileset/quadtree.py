"""The hierarchy: each object's cells, gathered four at a time into ever larger squares."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from citygen.digests import digest_file, digest_values
from citygen.export.ledger import Ledger, Output
from citygen.export.request import Export, Piece
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.sketches import TileSummary, read_sketch, sketch_square, sketch_tile

Key = tuple[str, int, int]  # an object, and a place among the squares of one level


class Square(NamedTuple):
    name: str
    sketch: TileSummary
    quarters: list["Square"]
    piece: Piece | None = None  # if it is one tile

    @property
    def tiles(self) -> list[tuple[Piece, TileSummary]]:
        return [(self.piece, self.sketch)] if self.piece else [tile for one in self.quarters for tile in one.tiles]


def sketch_path(name: str) -> str:
    return f".sketches/{name}.arrow"


def grow_trees(export: Export, ledger: Ledger, globe: Globe, shared: str) -> list[Square]:
    """Each object's top square. It writes the sketches, a level at a time."""
    level: dict[Key, Square] = dict(_tiles(export, ledger, globe, shared))
    height = 0
    while len(level) > len({key[0] for key in level}):
        height += 1
        groups = _gathered(level)
        names = {key: "{}/{}_{}_{}".format(key[0], height, *key[1:]) for key in groups if len(groups[key]) > 1}
        outputs = []
        for key, name in names.items():
            files = [ledger.folder / sketch_path(one.name) for one in groups[key]]
            inputs = digest_values(shared, list(map(digest_file, files)))
            outputs.append(Output(sketch_path(name), inputs, partial(sketch_square, files, globe)))
        ledger.write(outputs)
        level = {key: _square(ledger, names[key], group) if key in names else group[0] for key, group in groups.items()}
    return list(level.values())


def _tiles(export: Export, ledger: Ledger, globe: Globe, shared: str) -> list[tuple[Key, Square]]:
    images = defaultdict[str, list[str]](list)  # the prisms take their colours from them
    for texture in export.manifest.textures:
        images[texture.object].append(texture.digest)
    looks = {name: digest_values(digests) for name, digests in images.items()}
    light = export.for_workers()
    keys = [(piece.tile.object, *(piece.tile.cell or (0, 0))) for piece in export.pieces]
    tiles = [(key, "{}/0_{}_{}".format(*key), piece) for key, piece in zip(keys, export.pieces, strict=True)]
    ledger.write(
        [
            Output(
                sketch_path(name),
                digest_values(shared, export.inputs(piece), looks.get(piece.tile.object)),
                partial(sketch_tile, light, piece, globe),
            )
            for _, name, piece in tiles
        ]
    )
    return [(key, _square(ledger, name, [], piece)) for key, name, piece in tiles]


def _square(ledger: Ledger, name: str, quarters: list[Square], piece: Piece | None = None) -> Square:
    return Square(name, read_sketch(ledger.folder / sketch_path(name)), quarters, piece)


def _gathered(level: dict[Key, Square]) -> dict[Key, list[Square]]:
    """By the squares of the next level. Halving never joins -1 and 0, so they are joined once nothing else is left."""
    spread = {name for name, *place in level if not set(place) <= {-1, 0}}
    groups = defaultdict[Key, list[Square]](list)
    for (name, east, north), square in sorted(level.items()):
        groups[(name, east // 2, north // 2) if name in spread else (name, 0, 0)].append(square)
    return groups
