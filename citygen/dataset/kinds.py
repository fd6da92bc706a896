"""What readers of a build need to know about a kind of object, so that they never ask for its name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """How the exports, `stats` and the viewer treat one kind of object. The manifest stores them under `kinds`.

    The defaults suit separate features with plain meshes, such as fences.
    """

    noun: str = "feature"  # one feature, in counts and messages
    verb: str = "built"  # what a build does with a feature, in its summary
    material_label: str = "material"  # what the tables' `material` column holds
    selectable: bool = True  # each feature is a thing with an id, which can be searched for and clicked
    ground: bool = False  # other objects stand on it, and its tiles meet edge to edge
    solid: bool = False  # each feature is a closed volume, which its row describes by a footprint and heights
    instanced: bool = False  # each feature is an instance of one of a few meshes, at full and at low detail


# The first manifests of format 1 have no `kinds`, and hold only these.
BUILDINGS = Traits(noun="building", solid=True)
TERRAIN = Traits(noun="cell", selectable=False, ground=True)
TREES = Traits(noun="tree", verb="planted", material_label="species", instanced=True)
FIRST_KINDS = {"buildings": BUILDINGS, "terrain": TERRAIN, "trees": TREES}
