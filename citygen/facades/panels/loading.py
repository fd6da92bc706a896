"""Loads a panel file as a facade with a single rule, so that a build runs it as it does a ruleset."""

from pathlib import Path

from citygen.config.colours import read_colour
from citygen.config.document import Document, Location, read_yaml
from citygen.config.validation import validate
from citygen.errors import InputError, suggest
from citygen.facades import kit
from citygen.facades.loading import (
    AssetLoader,
    LoadedFacade,
    RuleNode,
    digest_of,
    find_yaml,
    keep_material,
    load_own_mesh,
    yaml_names,
)
from citygen.facades.model import Model
from citygen.facades.panels import looks
from citygen.facades.panels.design import PanelDesign
from citygen.facades.panels.fitting import PanelFitter
from citygen.facades.panels.grammar import parse
from citygen.facades.panels.schema import Panels
from citygen.facades.schema import Ruleset
from citygen.materials.material import Material

BUILT_IN = Path(__file__).with_name("designs")
THINGS = ("conditioner", "dish")  # the built-in meshes that `things` may name


def built_in_designs() -> list[str]:
    return yaml_names(BUILT_IN)


def is_panels(name: str) -> bool:
    """Whether `name` is a built-in design or a panel file, as opposed to a ruleset."""
    if name in built_in_designs():
        return True
    content = read_yaml(Path(name))[0] if Path(name).is_file() else None
    return isinstance(content, dict) and bool({"grammar", "layouts", "like"} & set(content))


def read_panels(
    name: str, where: str = "", read: list[Path] | None = None, grammar: str | None = None
) -> tuple[PanelFitter, Document]:
    """Reads and checks a built-in design or a panel file, without loading its meshes.

    `grammar` replaces the file's own. Each file is appended to `read` before it is opened.
    """
    read = [] if read is None else read
    content, document = read_yaml(find_yaml(name, BUILT_IN, "panels", where, read))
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
        return PanelFitter(
            settings, parse(settings.grammar, len(settings.layouts), document.where("grammar"))
        ), document
    return PanelFitter(settings, parse(grammar, len(settings.layouts))), document


def load_panels(name: str, assets: AssetLoader, where: str = "", read: list[Path] | None = None) -> LoadedFacade:
    """Loads a built-in design or a panel file with its meshes. The arguments are those of `load_ruleset`."""
    read, first = ([], 0) if read is None else (read, len(read))
    fitter, document = read_panels(name, where, read)
    settings = fitter.settings

    def model(mesh: str, location: Location, size: tuple[float, float] | None = None) -> Model:
        if own := settings.meshes.get(mesh):
            return load_own_mesh(own, mesh, size, document.where("meshes", mesh), read)
        return assets.model(mesh, document.where(*location, "mesh"), [*settings.meshes, *THINGS])

    design = PanelDesign(
        fitter,
        panels=[
            model(one.mesh, ("layouts", at), (one.width, one.height))
            if one.mesh
            else looks.panel(one, settings.basement, assets.kit)
            for at, one in enumerate(settings.layouts)
        ],
        things=[
            looks.thing(one.mesh, assets.kit)
            if one.mesh in THINGS and one.mesh not in settings.meshes
            else model(one.mesh, ("things", at))
            for at, one in enumerate(settings.things)
        ],
        bracket=looks.thing("bracket", assets.kit),
        roof_edge=looks.roof_edge(settings.overhang, assets.kit) if settings.overhang else None,
    )
    attachments = [model(one.mesh, ("attachments", at)) for at, one in enumerate(settings.attachments)]
    colours = {key: [colour] for key, colour in (kit.COLOURS | looks.COLOURS).items()} | settings.colours
    materials = {quad["material"]: assets.kit[quad["material"]] for quad in (looks.FILLER, looks.BASEMENT)}
    models = [*design.panels, *design.things, design.bracket, *filter(None, [design.roof_edge]), *attachments]
    for submesh in (submesh for one in models for submesh in one.submeshes):
        if isinstance(submesh.material, Material):
            keep_material(materials, submesh.material, document.where("meshes"))
        if submesh.colour and submesh.colour not in colours and not read_colour(submesh.colour):
            raise InputError(f'{document.where("meshes")}: no colour "{submesh.colour}". Add it under `colours`.')

    ruleset = Ruleset.model_validate({"walls": "panels", "parapet": 0, "split_at_roof_levels": False})
    ruleset = ruleset.model_copy(update={"attachments": settings.attachments})
    files, stem = list(dict.fromkeys(read[first:])), read[first].stem
    nodes, digest = [RuleNode(f"{stem}: panels", "panels", design, {})], digest_of(files, materials)
    return LoadedFacade(stem, ruleset, nodes, {"walls": 0}, colours, attachments, materials, files, digest, design)


def _check(settings: Panels, document: Document) -> None:
    ids = [layout.id for layout in settings.layouts]
    for at, name in enumerate(ids):
        if name in ids[:at]:
            raise InputError(f'{document.where("layouts", at, "id")}: "{name}" is used twice. Rename one.')
    for at, thing in enumerate(settings.things):
        for name in (name for name in thing.layouts if name not in ids):
            hint = suggest(name, ids, listing="There are")
            raise InputError(f'{document.where("things", at, "layouts")}: no layout "{name}".{hint}')
        if settings._is_aimed(thing) and not settings.satellite:
            raise InputError(
                f"{document.where('things', at)}: has nothing to aim at. Add `satellite: {{longitude: 13}}`."
            )
