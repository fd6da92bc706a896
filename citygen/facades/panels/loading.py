"""From a panel file to a facade, which a build runs as it does a ruleset."""

from dataclasses import dataclass
from pathlib import Path

from citygen.config.colours import read_colour
from citygen.config.document import Document, Location, missing_file, read_yaml
from citygen.config.entries import MAX_FLOORS
from citygen.config.validation import validate
from citygen.errors import InputError, suggest
from citygen.facades import kit
from citygen.facades.loading import AssetLoader, Facade, Node, digest_of, keep_material
from citygen.facades.mesh_files import files_of_mesh, load_model
from citygen.facades.model import Model
from citygen.facades.panels import looks
from citygen.facades.panels.fitting import Fitter
from citygen.facades.panels.grammar import parse
from citygen.facades.panels.schema import Panels, Thing
from citygen.facades.schema import Ruleset
from citygen.materials.drawings import cache_folder
from citygen.materials.material import Material

BUILT_IN = Path(__file__).with_name("designs")
DISH, THINGS = "dish", ("conditioner", "dish")


@dataclass(frozen=True)
class Design:
    """A panel file, with its meshes."""

    fitter: Fitter
    panels: list[Model]  # for each layout
    things: list[Model]
    bracket: Model
    roof_edge: Model | None

    @property
    def settings(self) -> Panels:
        return self.fitter.settings

    @property
    def heights(self) -> list[object]:
        """All that decides how tall a building is, which its neighbours see."""
        return [self.fitter.levels(MAX_FLOORS).tolist(), self.settings.attic, self.settings.floors]

    def is_aimed(self, thing: Thing) -> bool:
        return _is_aimed(thing, self.settings)


def built_in_designs() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def is_panels(name: str) -> bool:
    """Whether a name or a file is of panels, and not of a ruleset."""
    content = read_yaml(Path(name))[0] if name not in built_in_designs() and Path(name).is_file() else None
    return name in built_in_designs() or (
        isinstance(content, dict) and bool({"grammar", "layouts", "like"} & set(content))
    )


def read_panels(
    name: str, where: str = "", read: list[Path] | None = None, grammar: str | None = None
) -> tuple[Fitter, Document]:
    """A built-in design or a file. `grammar` replaces its own, and `read` gains each file as it is opened."""
    path, read = _path_of(name, f"{where}: " if where else ""), [] if read is None else read
    read.append(path)
    if not path.is_file():
        raise InputError(f"{where}{': ' * bool(where)}{path}: {missing_file(path)}")
    content, document = read_yaml(path)
    if isinstance(content, dict) and "like" in content:
        if (like := content.pop("like")) not in built_in_designs():
            hint = suggest(str(like), built_in_designs(), listing="There are")
            raise InputError(f'{document.where("like")}: no built-in panels "{like}".{hint}')
        read.append(BUILT_IN / f"{like}.yaml")
        content = read_yaml(read[-1])[0] | content
    if isinstance(content, dict) and isinstance(content.get("grammar"), dict):
        raise InputError(
            f"{document.where('grammar')}: YAML takes these braces for a block. Put the grammar in quotes."
        )
    settings = validate(Panels, content, document)
    _check(settings, document)
    if grammar is None:
        return Fitter(settings, parse(settings.grammar, len(settings.layouts), document.where("grammar"))), document
    return Fitter(settings, parse(grammar, len(settings.layouts))), document


def load_panels(name: str, stock: AssetLoader, where: str = "", read: list[Path] | None = None) -> Facade:
    read, first = ([], 0) if read is None else (read, len(read))
    fitter, document = read_panels(name, where, read)
    settings = fitter.settings

    def model(mesh: str, location: Location, size: tuple[float, float] | None = None) -> Model:
        if not (own := settings.meshes.get(mesh)):
            return stock.model(mesh, document.where(*location, "mesh"), [*settings.meshes, *THINGS])
        read.extend(files_of_mesh(own.file))
        size = (own.size[0], own.size[1]) if own.size else size
        return load_model(own.file, mesh, size, cache_folder(), document.where("meshes", mesh))

    design = Design(
        fitter,
        panels=[
            model(one.mesh, ("layouts", at), (one.width, one.height))
            if one.mesh
            else looks.panel(one, settings.basement, stock.kit)
            for at, one in enumerate(settings.layouts)
        ],
        things=[
            looks.thing(one.mesh, stock.kit)
            if one.mesh in THINGS and one.mesh not in settings.meshes
            else model(one.mesh, ("things", at))
            for at, one in enumerate(settings.things)
        ],
        bracket=looks.thing("bracket", stock.kit),
        roof_edge=looks.roof_edge(settings.overhang, stock.kit) if settings.overhang else None,
    )
    attachments = [model(one.mesh, ("attachments", at)) for at, one in enumerate(settings.attachments)]
    colours = {key: [colour] for key, colour in (kit.COLOURS | looks.COLOURS).items()} | settings.colours
    materials = {quad["material"]: stock.kit[quad["material"]] for quad in (looks.FILLER, looks.BASEMENT, looks.ATTIC)}
    worn = [*design.panels, *design.things, design.bracket, *filter(None, [design.roof_edge]), *attachments]
    for piece in (piece for one in worn for piece in one.pieces):
        if isinstance(piece.material, Material):
            keep_material(materials, piece.material, document.where("meshes"))
        if piece.colour and piece.colour not in colours and not read_colour(piece.colour):
            raise InputError(f'{document.where("meshes")}: no colour "{piece.colour}". Add it under `colours`.')

    ruleset = Ruleset.model_validate({"walls": "panels", "parapet": 0, "split_at_roof_levels": False})
    ruleset = ruleset.model_copy(update={"attachments": settings.attachments})
    files, stem = list(dict.fromkeys(read[first:])), read[first].stem
    nodes = [Node(f"{stem}: panels", "panels", design, {})]
    return Facade(
        stem, ruleset, nodes, {"walls": 0}, colours, attachments, materials, files, digest_of(files, materials), design
    )


def _path_of(name: str, where: str) -> Path:
    if name in built_in_designs():
        return BUILT_IN / f"{name}.yaml"
    if not Path(name).suffix and not Path(name).is_file():
        hint = suggest(name, built_in_designs(), listing="The built-in ones are")
        raise InputError(f'{where}no panels "{name}".{hint} The name of a file ends in .yaml.')
    return Path(name).resolve()


def _is_aimed(thing: Thing, settings: Panels) -> bool:
    return thing.mesh == DISH and DISH not in settings.meshes if thing.aimed is None else thing.aimed


def _check(settings: Panels, document: Document) -> None:
    ids = [layout.id for layout in settings.layouts]
    for at, name in enumerate(ids):
        if name in ids[:at]:
            raise InputError(f'{document.where("layouts", at, "id")}: "{name}" is used twice. Rename one.')
    for at, thing in enumerate(settings.things):
        for name in (name for name in thing.layouts if name not in ids):
            hint = suggest(name, ids, listing="There are")
            raise InputError(f'{document.where("things", at, "layouts")}: no layout "{name}".{hint}')
        if _is_aimed(thing, settings) and not settings.satellite:
            raise InputError(
                f"{document.where('things', at)}: has nothing to aim at. Add `satellite: {{longitude: 13}}`."
            )
