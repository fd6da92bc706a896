"""Every key of a config, with its default and its range."""

import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    field_validator,
    model_validator,
)

from citygen.config.document import Document
from citygen.config.fields import (
    Encoding,
    FloorsPerTexture,
    Name,
    Number,
    RelativePath,
    Selection,
    Selector,
    Settings,
    Text,
    Texts,
    Whole,
    empty_block,
    listed,
    none_by_name,
)
from citygen.config.validation import explained

MAX_FLOORS = 300
MAX_OBJECTS = 1000  # an object's number takes 10 bits of a cell's key
DEFAULT_BASE = "plaster"

Align = Literal["start", "center", "stretch"]
Floors = Annotated[Whole, Field(ge=1, le=MAX_FLOORS)]
FloorHeight = Annotated[Number, Field(ge=1, le=30)]


def _box(edges: list[float]) -> list[float]:
    if len(edges) != 4:
        raise ValueError("expected [west, south, east, north] in degrees, or a polygon file.")
    west, south, east, north = edges
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south < north <= 90):
        raise ValueError("expected [west, south, east, north] in degrees, with south below north.")
    if west == east or 0 < west - east < 180:  # a box that crosses the antimeridian is fine
        raise ValueError("west is not less than east. The order is [west, south, east, north].")
    return edges


def _point(coordinates: list[float]) -> list[float]:
    if len(coordinates) != 2:
        raise ValueError("expected [east, north], in the build's CRS.")
    return coordinates


Area = Annotated[
    Annotated[list[Number], AfterValidator(_box), Tag("box")] | Annotated[RelativePath, Tag("file")],
    Discriminator(lambda value: "box" if isinstance(value, list | tuple) else "file"),
]


class Range(Settings):
    """min <= value < max"""

    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a range needs min, max or both.")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be less than max.")
        return self


Category = Annotated[
    Annotated[Text, Tag("text")] | Annotated[Range, Tag("range")],
    Discriminator(lambda value: "range" if isinstance(value, dict | Range) else "text"),
]


class MaterialEntry(Settings):
    category: Annotated[list[Category], BeforeValidator(listed)] = Field(default_factory=list)
    base: Annotated[list[Name], BeforeValidator(listed), Field(min_length=1)]
    floors: Range | None = None
    default: bool = False


class Guess(Settings):
    """Floors for buildings whose tags give neither floors nor a height."""

    category: Annotated[list[Category], BeforeValidator(listed)] = Field(default_factory=list)
    footprint: Range | None = None  # square metres
    floors: Annotated[list[Floors], BeforeValidator(listed), Field(min_length=1)]


class Source(Settings):
    layer: Text | None = None
    crs: Text | None = None
    id_tag: Texts = Field(default_factory=list)
    encoding: Encoding | None = None
    engine: Literal["pyogrio", "fiona"] = "pyogrio"


class OwnSource(Source):
    path: RelativePath | None = None


class Object(Settings):
    """A set of features that are built alike, into tiles of their own."""

    name: Name
    enabled: bool = True
    source: OwnSource | None = None
    vector_tag: Annotated[list[Selection], BeforeValidator(listed)] = Field(default_factory=list)
    floor_number_tag: Texts = Field(default_factory=list)
    height_tag: Texts = Field(default_factory=list)
    height_unit: Literal["m", "ft"] = "m"
    category_tag: Texts = Field(default_factory=list)
    missing_values: Texts = Field(default_factory=list)
    default_floors: Floors = 1
    guesses: Annotated[list[Guess], BeforeValidator(listed)] = Field(default_factory=list)
    floor_height: FloorHeight = 3.0
    ground_floor_offset: Annotated[Number, Field(ge=0, le=30)] = 1.0
    ground_floor_height: FloorHeight | None = None
    floors_per_texture: FloorsPerTexture = 1
    align: Align = "start"
    corner_angle: Annotated[Number, Field(ge=0, le=180)] = 20.0
    split_length: Annotated[Annotated[Number, Field(ge=10)] | None, BeforeValidator(none_by_name)] = 1000.0
    materials: Annotated[list[MaterialEntry], BeforeValidator(listed)] = Field(default_factory=list)

    @field_validator("materials")
    @classmethod
    def _all_reachable(cls, entries: list[MaterialEntry]) -> list[MaterialEntry]:
        defaults = [index for index, entry in enumerate(entries) if entry.default] or [0]
        if len(defaults) > 1:
            raise ValueError(f"entries {defaults[0]} and {defaults[1]} are both the default. Keep one.")
        for index, entry in enumerate(entries):
            if not (entry.category or entry.floors) and index != defaults[0]:
                raise ValueError(f"entry {index} is never used. Give it a category, or `default: true`.")
        return entries

    @property
    def _selectors(self) -> list[Selector]:
        return [Selector.parse(text) for text in self.vector_tag]

    @property
    def _selecting_tags(self) -> list[str]:
        return [selector.key for selector in self._selectors]

    @property
    def _tags(self) -> list[str]:
        """The tags that this object uses, each once."""
        return list(
            dict.fromkeys([*self._selecting_tags, *self.floor_number_tag, *self.height_tag, *self.category_tag])
        )

    @property
    def _entries(self) -> list[MaterialEntry]:
        return self.materials or [MaterialEntry(base=[DEFAULT_BASE])]

    @property
    def _bases(self) -> list[str]:
        """The base materials that this object names, each once."""
        return sorted({base for entry in self._entries for base in entry.base})

    @property
    def _ground_floor(self) -> float:
        return self.ground_floor_height or self.floor_height


class Exclude(Settings):
    ids: Texts = Field(default_factory=list)
    area: Area | None = None


class Textures(Settings):
    size: Annotated[Whole, Field(ge=16, le=4096)] = 1024
    embed: bool = False
    lit_windows: bool = False


class Config(Settings):
    """A checked config. Its keyword arguments are the keys of a config file.

    >>> Config(objects=[{"name": "homes", "vector_tag": "building"}]).textures.size
    1024
    """

    crs: Text | None = None
    origin: Annotated[list[Number], AfterValidator(_point)] | None = None
    area: Area | None = None
    exclude: Annotated[Exclude, BeforeValidator(empty_block)] = Field(default_factory=Exclude)
    source: Annotated[Source, BeforeValidator(empty_block)] = Field(default_factory=Source)
    material_dirs: Annotated[list[RelativePath], BeforeValidator(listed)] = Field(default_factory=list)
    textures: Annotated[Textures, BeforeValidator(empty_block)] = Field(default_factory=Textures)
    keep_tags: Texts = Field(default_factory=list)
    attribution: Text | None = None
    objects: list[Object]

    _document: Document = PrivateAttr(default_factory=Document)

    def __init__(self, **keys: Any) -> None:
        with explained(type(self), keys, Document()):
            super().__init__(**keys)

    # Without this mark pydantic would route all validation through __init__, and lose its context.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @field_validator("objects")
    @classmethod
    def _distinct_names(cls, objects: list[Object]) -> list[Object]:
        if not 0 < len(objects) <= MAX_OBJECTS:
            raise ValueError(f"expected 1 to {MAX_OBJECTS} objects, such as `- {{name: buildings}}`.")
        seen: dict[str, str] = {}
        for name in (entry.name for entry in objects):
            if (folded := fold(name)) in seen:
                raise ValueError(f'"{seen[folded]}" and "{name}" would share their files. Rename one.')
            seen[folded] = name
        return objects

    @property
    def _area_files(self) -> list[Path]:
        return [area for area in (self.area, self.exclude.area) if isinstance(area, Path)]


def fold(name: str) -> str:
    """A name as a file system that is blind to case and accent encoding sees it."""
    return unicodedata.normalize("NFD", name).casefold()
