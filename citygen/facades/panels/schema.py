"""Every key of a panel file."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from citygen.config.buildings import Trim
from citygen.config.colours import Colours
from citygen.config.entries import Floors
from citygen.config.fields import Number, Settings, Text, Texts, listed
from citygen.facades.schema import Attachment, MeshFile, short_for

PanelWidth = Annotated[Number, Field(ge=0.3, le=30)]
PanelLook = Literal["blank", "window", "balcony", "loggia", "stairwell", "entrance"]
Front = Annotated[
    Annotated[Literal["longest", "street"], Tag("text")] | Annotated[Number, Field(ge=0, le=360), Tag("number")],
    Discriminator(lambda value: "text" if isinstance(value, str) and value[:1].isalpha() else "number"),
]


class PanelLayout(Settings):
    """One kind of panel."""

    id: Text
    width: PanelWidth
    height: Annotated[Number, Field(ge=1, le=30)]
    window: Annotated[list[Number], Field(min_length=4, max_length=4)] | None = None  # left, bottom, width, height
    look: PanelLook | None = None  # default: window if it has one, else blank
    mesh: Text | None = None  # one of `meshes` or of the kit, in place of a look

    @property
    def _look(self) -> PanelLook:
        return self.look or ("window" if self.window else "blank")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.look and self.mesh:
            raise ValueError("has both a look and a mesh. Keep one.")
        if self._look != "blank" and not self.window:
            raise ValueError(f"a {self._look} needs its opening, as `window: [left, bottom, width, height]`.")
        if self.window:
            left, bottom, width, height = self.window
            overshoot = max(left + width - self.width, bottom + height - self.height)
            if min(left, bottom) < 0 or min(width, height) < 0.2 or overshoot > 1e-9:
                raise ValueError("the window must lie within the panel, as [left, bottom, width, height] in metres.")
        return self


class Thing(Settings):
    """An object that hangs on panels, such as an air conditioner. Its mesh's origin is the middle of its back."""

    mesh: Text  # one of `meshes`, or "conditioner" or "dish"
    share: Annotated[Number, Field(ge=0, le=1)]  # of the panels that it may hang on
    size: Annotated[list[Annotated[Number, Field(ge=0.01, le=30)]], Field(min_length=2, max_length=2)] | None = None
    layouts: Texts = Field(default_factory=list)  # ids; default: all
    min_floor: Annotated[Number, Field(ge=0)] = 0
    aimed: bool | None = None  # at the satellite, with its z; default: if it is the built-in dish


class Satellite(Settings):
    """What dishes point at: a geostationary longitude, or an azimuth and an elevation, in degrees."""

    longitude: Annotated[Number, Field(ge=-180, le=180)] | None = None
    azimuth: Annotated[Number, Field(ge=0, le=360)] | None = None
    elevation: Annotated[Number, Field(gt=0, le=89)] | None = None

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"longitude"}, {"azimuth", "elevation"}):
            raise ValueError("give a geostationary longitude, or an azimuth and an elevation.")
        return self


class Panels(Settings):
    """A panel file. With `like: NAME`, it sets only the keys that differ from that built-in design."""

    grammar: str
    layouts: list[PanelLayout] = Field(min_length=1)
    floors: Floors = 5  # where the tags give neither floors nor a height
    front: Front = "longest"
    basement: Annotated[Number, Field(ge=0, le=10)] = 0.0  # its height above the ground
    attic: Annotated[Number, Field(ge=0, le=10)] = 0.0
    overhang: Trim = 0.0
    things: Annotated[list[Thing], BeforeValidator(listed)] = Field(default_factory=list)
    satellite: Satellite | None = None
    colours: dict[Text, Annotated[Colours, Field(min_length=1)]] = Field(default_factory=dict)
    attachments: list[Attachment] = Field(default_factory=list)
    meshes: dict[Text, Annotated[MeshFile, short_for("file")]] = Field(default_factory=dict)

    def _is_aimed(self, thing: Thing) -> bool:
        """Whether a thing points at the satellite. By default only the built-in dish does."""
        return thing.mesh == "dish" and "dish" not in self.meshes if thing.aimed is None else thing.aimed
