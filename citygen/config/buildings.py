"""The keys for roofs, for the ground, and for one building alone."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from citygen.config.colours import Colour, NoneOrColour
from citygen.config.entries import FacadeChoice, Floors, RoofAngle, RoofGuess, RoofMaterialEntry, RoofShape
from citygen.config.fields import (
    Encoding,
    LayerSelection,
    Name,
    NameOrPath,
    Number,
    RelativePath,
    Settings,
    Text,
    Texts,
    Whole,
    listed,
)

MAX_HEIGHT = 1200.0
WALL_NAMES = ("default", "party", "courtyard", "front", "street", "north", "east", "south", "west")
LOWEST_GROUND, HIGHEST_GROUND = -1000.0, 9000.0

Align = Literal["start", "center", "stretch"]
CornerAngle = Annotated[Number, Field(ge=0, le=180)]
FloorHeight = Annotated[Number, Field(ge=1, le=30)]
Pedestal = Annotated[Number, Field(ge=0, le=30)]
Trim = Annotated[Number, Field(ge=0, le=3)]
Height = Annotated[Number, Field(ge=0.001, le=MAX_HEIGHT)]
Paths = Annotated[list[RelativePath], BeforeValidator(listed)]
GroundRule = Literal["auto", "lowest", "mean", "highest"]
GroundOrLevel = Annotated[
    Annotated[GroundRule, Tag("text")] | Annotated[Number, Field(ge=LOWEST_GROUND, le=HIGHEST_GROUND), Tag("number")],
    Discriminator(lambda value: "text" if isinstance(value, str) and value[:1].isalpha() else "number"),
]


class Elevation(Settings):
    """The rasters and point clouds of heights, and settings that replace their headers'."""

    dem: Paths = Field(default_factory=list)
    dsm: Paths = Field(default_factory=list)
    points: Paths = Field(default_factory=list)
    crs: Text | None = None
    unit: Literal["m", "ft"] | None = None
    scale: Annotated[Number, Field(gt=0)] | None = None
    offset: Number | None = None
    nodata: Number | None = None

    @model_validator(mode="after")
    def _names_files(self) -> "Elevation":
        if not (self.dem or self.dsm or self.points):
            raise ValueError("names no file. Set dem (the ground), dsm (a surface model) or points (LAS or LAZ).")
        if not (self.dem or self.dsm) and (self.scale, self.offset, self.nodata) != (None, None, None):
            raise ValueError("scale, offset and nodata are for rasters, and there are only points. Remove them.")
        return self


class Roof(Settings):
    """An object's `roof` block: the tags to read, and what roofs get where the tags are missing."""

    shape_tag: Texts = Field(default_factory=list)
    height_tag: Texts = Field(default_factory=list)
    floor_number_tag: Texts = Field(default_factory=list)
    angle_tag: Texts = Field(default_factory=list)
    orientation_tag: Texts = Field(default_factory=list)
    direction_tag: Texts = Field(default_factory=list)
    colour_tag: Texts = Field(default_factory=list)
    material_tag: Texts = Field(default_factory=list)
    shape: RoofShape = "flat"
    angle: RoofAngle | None = None
    eaves: Trim = 0.0
    parapet: Trim = 0.0
    guesses: Annotated[list[RoofGuess], BeforeValidator(listed)] = Field(default_factory=list)
    materials: Annotated[list[RoofMaterialEntry], BeforeValidator(listed)] = Field(default_factory=list)


class Surfaces(Settings):
    """Materials for what no rule of a ruleset fills."""

    roof: Text | None = None
    floor: Text | None = None  # the underside
    fill: Text | None = None  # gables and parapets
    north: Text | None = None  # the fill that faces this way
    east: Text | None = None
    south: Text | None = None
    west: Text | None = None


class Overlay(LayerSelection):
    """A layer that is read besides the footprints."""

    path: RelativePath


class Streets(Overlay):
    """A layer of lines, by which rulesets know a building's front."""

    name_tag: Texts = Field(default_factory=list)


class Attachments(Overlay):
    """A layer of points, each of which puts a mesh on the roof beneath it."""

    mesh: NameOrPath
    collision: bool = False


class Join(Settings):
    """A table whose columns become tags of the features that its keys match."""

    path: RelativePath
    key: Text
    match: Text = "id"
    layer: Text | None = None
    encoding: Encoding | None = None

    @property
    def _tag(self) -> str | None:
        """The tag that the keys are matched against; None for the building's id."""
        return None if self.match == "id" else self.match


class Override(FacadeChoice):
    """What one building has, whatever its tags and its object say."""

    floors: Floors | None = None
    height: Height | None = None
    min_height: Annotated[Number, Field(ge=0, le=MAX_HEIGHT)] | None = None
    min_floor: Annotated[Whole, Field(ge=0, le=299)] | None = None
    category: Text | None = None
    base: Name | None = None
    colour: NoneOrColour = ""
    canopy: bool | None = None
    underground: bool | None = None
    ground: GroundOrLevel | None = None
    roof_shape: RoofShape | None = None
    roof_height: Height | None = None
    roof_angle: RoofAngle | None = None
    roof_orientation: Literal["along", "across"] | None = None
    roof_direction: Annotated[Number, Field(ge=0, le=360)] | None = None
    roof_base: Name | None = None
    roof_colour: NoneOrColour = ""
    eaves: Trim | None = None
    parapet: Trim | None = None
    floor_height: FloorHeight | None = None
    ground_floor_offset: Pedestal | None = None
    ground_floor_height: FloorHeight | None = None
    align: Align | None = None
    corner_angle: CornerAngle | None = None
    party_walls: bool | None = None
    colours: dict[Text, Colour] = Field(default_factory=dict)  # the ruleset's parameters
    faces: dict[Text, Text] = Field(default_factory=dict)  # a new name for the walls that have another
    surfaces: Surfaces = Field(default_factory=Surfaces)
