"""Distinct names for distinct things, in formats that cannot spell every name.

A name changes only if another would be spelled the same. The name that needs no respelling stays, and the other gains
a digest of itself: in OBJ, "Block _4" stays and "Block #4" becomes "Block _4_" and eight hex digits.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from citygen.dataset.nodes import Node
from citygen.dataset.tables import read_table
from citygen.digests import digest_values
from citygen.export.request import ChosenTile, Export
from citygen.export.reshaping import SOLID, is_collider

Spelling = Callable[[str], str]
PLAIN = r"^[\w/.+-]{1,200}$"  # ASCII names that every format spells as they are


def with_digest(name: str, *identity: str) -> str:
    """`name` with a digest of the thing that it names, which is the same in every export."""
    return f"{name}_{digest_values(*identity)[:8]}"


def distinct_names(names: Collection[str], spell: Spelling) -> dict[str, str]:
    """Each name's spelling, with a digest where it would be another's."""
    uses = Counter(map(spell, names))
    return {
        name: spell(name) if spell(name) == name or uses[spell(name)] == 1 else with_digest(spell(name), name)
        for name in names
    }


class NodeNames:
    """The names of all nodes of an export that has one list of names. The choice of area does not change them.

    Of equal ids in two objects, that of the manifest's first object stays.
    """

    def __init__(self, export: Export, spell: Spelling) -> None:
        self._spell = spell
        self.owners: dict[str, tuple[str, str]] = {}  # of each contested spelling, the object and name that keep it
        tiles = [
            pa.table({"object": pa.repeat(owner, len(names)), "name": names, "spelled": _spelled(names, spell)})
            for owner, names in _names_by_tile(export)
        ]
        claims = pa.concat_tables(tiles)
        uses = pc.value_counts(claims["spelled"])
        repeated = uses.field("values").filter(pc.greater(uses.field("counts"), 1))
        contested = claims.filter(pc.or_(pc.is_in(claims["spelled"], repeated), pc.ends_with(claims["spelled"], SOLID)))
        order = list(export.manifest.objects)
        for claim in sorted(
            contested.to_pylist(),
            key=lambda one: (one["name"] != one["spelled"], order.index(one["object"]), one["name"]),
        ):
            self.owners.setdefault(claim["spelled"], (claim["object"], claim["name"]))

    def named(self, nodes: Iterable[Node], chosen: ChosenTile) -> list[Node]:
        """A tile's nodes, which must have no instances, under the names to write."""
        return colliders_apart([self._named(node, chosen.tile.object) for node in nodes], self.owners)

    def _named(self, node: Node, owner: str) -> Node:
        ending = SOLID * is_collider(node)
        name = node.name.removesuffix(ending)
        spelled = self._spell(name)
        if self.owners.get(spelled, (owner, name)) != (owner, name):
            spelled = with_digest(spelled, owner, name)
        return node._replace(name=spelled + ending)


def colliders_apart(nodes: list[Node], taken: Collection[str]) -> list[Node]:
    """The nodes, with a digest in the name of each collider that is `taken`, as "a_solid" may be by a building."""
    return [
        node._replace(name=with_digest(node.name.removesuffix(SOLID), node.name) + SOLID)
        if is_collider(node) and node.name in taken
        else node
        for node in nodes
    ]


def names_like_colliders(export: Export) -> set[str]:
    """The ids that end as a collider's name does, and so may be taken for one."""
    return {
        name for _, names in _names_by_tile(export) for name in names.filter(pc.ends_with(names, SOLID)).to_pylist()
    }


def _names_by_tile(export: Export) -> Iterator[tuple[str, pa.Array]]:
    """For every tile of the exported objects, in the area or not: its object, and its own name or its meshes' ids."""
    objects = {chosen.tile.object for chosen in export.tiles}
    for table in (table for table in export.manifest.tables if table.tile and table.object in objects):
        if export.options.node_per_building:
            rows = read_table(export.folder / table.path)
            yield table.object, rows["id"].filter(pc.greater(rows["triangles"], 0)).combine_chunks()
        else:
            yield table.object, pa.array([Path(table.tile or "").stem])


def _spelled(names: pa.Array, spell: Spelling) -> pa.Array:
    is_unusual = pc.invert(pc.match_substring_regex(names, PLAIN))
    respelled = pa.array(map(spell, names.filter(is_unusual).to_pylist()), names.type)
    return pc.replace_with_mask(names, is_unusual, respelled)
