"""Every key of a tree. Each field's description is its help in an editor."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from citygen.arrays import Floats
from citygen.config.colours import Colours, read_colour
from citygen.config.fields import (
    Name,
    NameOrPath,
    Number,
    RelativePath,
    Settings,
    Text,
    Texts,
    UnitInterval,
    Whole,
    listed,
)

Bark = Literal["furrowed", "papery", "plated", "ringed"]
Leaf = Literal["lobed", "toothed", "heart", "needles", "frond"]


def _as_range(ends: list[float]) -> list[float]:
    if len(ends) > 2 or ends[0] > ends[-1]:
        raise ValueError("expected one value, or [least, most].")
    return [ends[0], ends[-1]]


def _enough_sides(sides: int) -> int:
    if sides in (1, 2):
        raise ValueError("must be at least 3, or 0 for wood that is not drawn.")
    return sides


def _point(coordinates: list[float]) -> list[float]:
    if len(coordinates) != 3:
        raise ValueError("expected [x, y, z] in metres, with y up.")
    return coordinates


def _distinct_points(points: list[list[float]]) -> list[list[float]]:
    steps = [max(abs(a - b) for a, b in zip(*pair, strict=True)) for pair in pairwise(points)]
    if not steps or min(steps) < 0.001:
        raise ValueError("expected two or more points, each at least 1 mm from the one before.")
    return points


TreeMetres = Annotated[Number, Field(ge=0.001, le=200)]
Factor = Annotated[Number, Field(ge=0.01, le=100)]
Degrees = Annotated[Number, Field(ge=-360, le=360)]
PathPoint = Annotated[list[Annotated[Number, Field(ge=-200, le=200)]], AfterValidator(_point)]
SegmentCount = Annotated[Whole, Field(ge=1, le=64, description="Straight pieces along each.")]
SEVERAL = (Field(min_length=1), BeforeValidator(listed))
RANGE = (*SEVERAL, AfterValidator(_as_range))
Counts = Annotated[list[Annotated[Whole, Field(ge=0, le=1_000_000)]], *RANGE]
Shares = Annotated[list[UnitInterval], *RANGE]
Lengths = Annotated[list[TreeMetres], *RANGE]
Angles = Annotated[list[Degrees], *RANGE]


def srgb(colours: list[str]) -> Floats:
    """(colours, 3) from 0 to 255."""
    return np.array([read_colour(colour) for colour in colours], float).clip(0, 255)


class Reusable(Settings):
    like: Text | None = Field(None, description="The name of one to copy. Keys set here replace its own.")
    of: NameOrPath | None = Field(None, description="The species or file that has it. Default: this file, above.")


class TreeMaterial(Reusable):
    """A material: a built-in pattern, or images."""

    pattern: Literal[Bark, Leaf] | None = Field(None, description="A built-in bark or spray of leaves.")
    colours: Colours = Field(default_factory=list, description="The pattern's dark and light, or one plain colour.")
    albedo_map: RelativePath | None = Field(None, description="A PNG or JPEG, in place of the pattern.")
    normal_map: RelativePath | None = Field(None, description="A PNG or JPEG, with green up.")
    roughness: UnitInterval = Field(1.0, description="0 is a mirror.")
    cutout: UnitInterval = Field(0.3, description="On leaves, the alpha below which there is a hole.")
    width: TreeMetres = Field(1.0, description="On bark, about how many metres the image covers.")

    @model_validator(mode="after")
    def _has_appearance(self) -> Self:
        if not (self.pattern or self.colours or self.albedo_map):
            raise ValueError("a material needs a pattern, colours or an albedo_map. Add one.")
        if len(self.colours) > 2:
            raise ValueError("a material has at most two colours: its dark and its light.")
        return self


class Component(Reusable):
    parent: Texts = Field(default_factory=list, description="The trunks or branches that it grows from.")
    material: Text | None = Field(None, description="One of `materials`.")
    seed: Annotated[Whole, Field(ge=0)] = Field(0, description="Another number gives another draw of it.")
    hidden: bool = Field(False, description="Leave it out, with all that grows from it.")


class Wood(Component):
    sides: Annotated[Whole, Field(ge=0, le=64), AfterValidator(_enough_sides)] = Field(
        5, description="Faces round each. With 0 it is not drawn, and only carries its children."
    )
    tint: Colours = Field(default_factory=list, description="Colours from foot to tip, which multiply the bark's.")


class Spawned(Component):
    count: Counts = Field([5, 5], description="How many grow on each parent.")
    placement: Literal["along", "random"] = Field("along", description="Evenly in a spiral, or anywhere.")
    span: Shares = Field([0.3, 1.0], description="Where on the parent: 0 is its foot and 1 its tip.")
    angle: Angles = Field([40.0, 60.0], description="Degrees away from the parent.")
    closing: Degrees = Field(0.0, description="Degrees that the angle has lost by the end of the span.")
    profile: Annotated[list[Factor], *SEVERAL] = Field([1.0], description="Factors of the length, along the span.")
    follow: UnitInterval = Field(
        0.0, description="1 gives a shorter parent proportionally fewer, and shorter branches."
    )


class Trunk(Wood):
    """One stem that follows a spline."""

    type: Literal["trunk"] = Field(description="The kind of component.")
    path: Annotated[list[PathPoint], AfterValidator(_distinct_points)] = Field(
        [[0.0, 0.0, 0.0], [0.0, 10.0, 0.0]], description="The spline's points, from the origin or the parent."
    )
    radius: Annotated[list[TreeMetres], *SEVERAL] = Field([0.25, 0.03], description="Metres, evenly from foot to tip.")
    flare: Annotated[Number, Field(ge=1, le=10)] = Field(1.0, description="How many times as wide its foot is.")
    wander: Annotated[Number, Field(ge=0, le=50)] = Field(0.0, description="Metres that each point may stray.")
    at: Shares = Field([0.5, 0.5], description="Where on the parent: 0 is its foot and 1 its tip.")
    turn: Angles = Field([0.0, 0.0], description="Degrees that the path is turned round the vertical.")
    segments: SegmentCount = 8


class Branches(Wood, Spawned):
    """Stems that spawn on a trunk or on other branches."""

    type: Literal["branches"] = Field(description="The kind of component.")
    length: Lengths = Field([2.0, 3.0], description="Metres.")
    bend: Angles = Field([0.0, 0.0], description="Degrees that each turns upwards. Less than 0 droops.")
    wander: Annotated[Number, Field(ge=0, le=90)] = Field(0.0, description="Degrees of kink at each joint.")
    level: UnitInterval = Field(0.0, description="1 starts them all horizontally, which makes flat sprays.")
    thickness: Annotated[list[Annotated[Number, Field(ge=0.01, le=1)]], *RANGE] = Field(
        [0.5, 0.5], description="Its radius, as a share of the parent's there."
    )
    taper: Shares = Field([0.8, 0.8], description="The share of its radius that is gone at the tip.")
    segments: SegmentCount = 3


class Leaves(Spawned):
    """Cards or meshes that are scattered on a trunk or on branches."""

    type: Literal["leaves"] = Field(description="The kind of component.")
    mesh: RelativePath | None = Field(None, description="A GLB or OBJ in place of cards, with its stalk at the origin.")
    instanced: bool = Field(False, description="Write them as EXT_mesh_gpu_instancing, instead of merging them.")
    size: Lengths = Field([1.0, 1.0], description="A card's length in metres, or a mesh's scale.")
    scatter: Annotated[Number, Field(ge=0, le=50)] = Field(0.0, description="Metres that each may lie off its parent.")
    hang: Annotated[Number, Field(ge=-1, le=1)] = Field(0.0, description="1 points them straight down, and -1 up.")
    facing: Literal["outwards", "up"] = Field("outwards", description="Where their fronts look.")
    roll: Annotated[Number, Field(ge=0, le=180)] = Field(40.0, description="Degrees that each may turn from that.")
    width: Factor = Field(1.0, description="A card's width, as a share of its length.")
    bend: Degrees = Field(0.0, description="Degrees that a card curls towards its front. Less than 0 arches it.")
    fold: Annotated[Number, Field(ge=-80, le=80)] = Field(0.0, description="Degrees that a card's halves are raised.")
    segments: SegmentCount = 1
    shade: UnitInterval = Field(0.6, description="How much darker the inside of the crown is.")


AnyComponent = Trunk | Branches | Leaves
KINDS: dict[str, type[AnyComponent]] = {"trunk": Trunk, "branches": Branches, "leaves": Leaves}


class TreeFile(Settings):
    """Its blocks are checked once they have been laid over those that they copy."""

    like: NameOrPath | None = Field(None, description="A species or file to start from.")
    materials: dict[Name, Any] = Field(default_factory=dict, description="Barks and leaves, by name.")
    components: dict[Name, Any] = Field(default_factory=dict, description="Trunks, branches and leaves, by name.")
