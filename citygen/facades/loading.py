"""From ruleset files to one checked graph, with the meshes and materials that it names."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from citygen.config.colours import read_colour
from citygen.config.document import Document, Location, missing_file, read_yaml
from citygen.config.shaping import Surfaces
from citygen.config.validation import validate
from citygen.digests import digest_file, digest_values
from citygen.errors import InputError, suggest
from citygen.facades import kit
from citygen.facades.mesh_files import files_of_mesh, load_model
from citygen.facades.model import PLINTH, ROOF, WALL, Model
from citygen.facades.schema import Mesh, Quad, Rule, Ruleset
from citygen.materials.drawings import cache_folder
from citygen.materials.material import Material

if TYPE_CHECKING:
    from citygen.facades.panels.loading import Design

BUILT_IN = Path(__file__).with_name("rulesets")
DEEPEST = 64  # rules, one inside the other
OWN = (WALL, PLINTH, ROOF)
OUTPUTS = {
    *("then", "each", "partial", "clear", "blocked", "mid", "main", "edge", "less", "greater_or_equal"),
}


@dataclass(frozen=True)
class Node:
    """One rule. Its outputs are named by their keys, such as "each" or "pieces.2"."""

    name: str  # its file's stem, and its place there
    kind: str
    rule: Any
    outputs: dict[str, int]  # into the graph's nodes, and always to an earlier one
    models: list[Model] = field(default_factory=list)  # a mesh rule's choices


@dataclass(frozen=True)
class Facade:
    """A ruleset with all that it runs."""

    name: str
    settings: Ruleset
    nodes: list[Node]
    starts: dict[str, int]  # the first node for "walls", and for "roof" and "underside" if they have one
    colours: dict[str, list[str]]
    attachments: list[Model]  # as in the settings
    materials: dict[str, Material]  # all that it wears, besides each building's own
    files: list[Path]
    digest: str
    design: "Design | None" = None  # if it is a panel file


@dataclass(frozen=True)
class AssetLoader:
    """Where meshes and materials come from."""

    texture_size: int = 1024
    lit_windows: bool = False
    find: Callable[[str], Material | None] = lambda _: None  # a material that is not the kit's

    @cached_property
    def kit(self) -> dict[str, Material]:
        return kit.materials(self.texture_size, self.lit_windows, cache_folder())

    def material(self, name: str, where: str) -> Material:
        if found := self.kit.get(name) or self.find(name):
            return found
        hint = suggest(name, [*OWN, *self.kit], listing="Besides the library's, such as brick_level_2_blank, there are")
        raise InputError(f'{where}: no material "{name}".{hint}')

    def model(self, name: str, where: str, own: list[str]) -> Model:
        """One of the kit, or else a file."""
        if name in kit.MODELS:
            return kit.model(name, self.kit)
        if Path(name).is_absolute():
            return load_model(Path(name), Path(name).stem, None, cache_folder(), where)
        raise InputError(f'{where}: no mesh "{name}".{suggest(name, [*own, *kit.MODELS], listing="There are")}')


def built_in_rulesets() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def load_ruleset(
    name: str | Path, stock: AssetLoader | None = None, where: str = "", read: list[Path] | None = None
) -> Facade:
    """`read` gains each file as it is opened, so that a caller can watch them even if one is at fault."""
    loader = _Loader(stock or AssetLoader(), [] if read is None else read)
    first = len(loader.read)
    file = loader.open(str(name), f"{where}: " if where else "")
    settings, starts = file.settings, {"walls": loader.output(file, file.settings.walls, ("walls",))}
    for key in ("roof", "underside"):
        if lid := getattr(settings, key):
            starts[key] = loader.output(file, lid.rule, (key, "rule"))
    attachments = [
        loader.model(file, one.mesh, ("attachments", number, "mesh")) for number, one in enumerate(settings.attachments)
    ]
    loader.surfaces(settings.surfaces, file.document.where("surfaces"))
    colours = {name: [colour] for name, colour in kit.COLOURS.items()}
    for one in reversed(loader.opened.values()):  # the outermost wins
        colours |= one.settings.colours
    loader.check_colours(colours)
    files = list(dict.fromkeys(loader.read[first:]))
    digest = digest_of(files, loader.materials)
    return Facade(file.path.stem, settings, loader.nodes, starts, colours, attachments, loader.materials, files, digest)


def digest_of(files: list[Path], materials: dict[str, Material]) -> str:
    looks = [
        vars(one) | {"maps": {kind: (image.name, image.identity) for kind, image in one.maps.items()}}
        for one in materials.values()
    ]
    return digest_values([digest_file(path) for path in files if path.is_file()], looks)


def outputs_of(block: Any, location: Location = ()) -> Iterator[tuple[Location, str | Rule]]:
    """Each output of a rule's settings, with its place in them."""
    items = enumerate(block) if isinstance(block, list) else block.items() if isinstance(block, dict) else iter(block)
    for key, value in items:
        is_output = isinstance(block, dict) or key in OUTPUTS or location[-1:] == ("of",)
        if is_output and value is not None:
            yield (*location, key), value
        elif isinstance(value, BaseModel | list):
            yield from outputs_of(value, (*location, key))


@dataclass(frozen=True)
class _File:
    path: Path
    settings: Ruleset
    document: Document


@dataclass
class _Loader:
    stock: AssetLoader
    read: list[Path]
    opened: dict[Path, _File] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)  # of each node, down to its furthest leaf
    materials: dict[str, Material] = field(default_factory=dict)
    numbers: dict[tuple[Path, Location], int] = field(default_factory=dict)
    models: dict[tuple[Path | None, str], Model] = field(default_factory=dict)
    chain: list[tuple[Path, Location]] = field(default_factory=list)
    colours: list[tuple[str, str]] = field(default_factory=list)  # that are asked for, and where

    def open(self, name: str, where: str) -> _File:
        is_built_in = name in built_in_rulesets()
        path = (BUILT_IN / f"{name}.yaml" if is_built_in else Path(name)).resolve()
        if not (is_built_in or Path(name).suffix or path.is_file()):
            hint = suggest(name, built_in_rulesets(), listing="The built-in ones are")
            raise InputError(f'{where}no ruleset "{name}".{hint} The name of a file ends in .yaml.')
        if path not in self.opened:
            self.read.append(path)
            if not path.is_file():
                raise InputError(f"{where}{path}: {missing_file(path)}")
            content, document = read_yaml(path)
            self.opened[path] = _File(path, validate(Ruleset, content, document), document)
            for rule in self.opened[path].settings.rules if len(self.opened) == 1 else []:
                self.output(self.opened[path], rule, ("rules", rule))  # so that one not yet in use is checked too
        return self.opened[path]

    def output(self, file: _File, output: str | Rule, location: Location, asker: str = "") -> int:
        """The node that an output leads to. `asker` is where another file runs it."""
        asker = asker or file.document.where(*location)
        if isinstance(output, str):
            if output not in file.settings.rules:
                hint = suggest(output, file.settings.rules, listing="Its rules are") or " Add it under `rules`."
                raise InputError(f'{file.document.where(*location)}: no rule "{output}".{hint}')
            location = ("rules", output)
            output = file.settings.rules[output]
        if (key := (file.path, location)) in self.chain:
            links = [*self.chain[self.chain.index(key) :], key]
            named = [
                _label(*link) for link in links if link == key or len(link[1]) == (2 if link[1][0] == "rules" else 1)
            ]
            raise InputError(f"{asker}: runs in a circle: {' > '.join(named)}. Break it.")
        if key not in self.numbers:
            self.chain.append(key)
            node = self._node(file, output, location) if len(self.chain) <= DEEPEST else None
            self.chain.pop()
            self.depths.append(
                1 + max((self.depths[number] for number in node.outputs.values()), default=0) if node else 0
            )
            if not node or self.depths[-1] > DEEPEST:
                raise InputError(f"{file.document.where(*location)}: rules lie over {DEEPEST} deep here. Use fewer.")
            self.numbers[key] = len(self.nodes)
            self.nodes.append(node)
        return self.numbers[key]

    def _node(self, file: _File, rule: Rule, location: Location) -> Node:
        name, kind, settings = _label(file.path, location), rule._kind, getattr(rule, rule._kind)
        location = (*location, kind)
        if kind == "ruleset":
            inner = self.open(settings, f"{file.document.where(*location)}: ")
            return Node(
                name,
                kind,
                Path(settings).stem,
                {"walls": self.output(inner, inner.settings.walls, ("walls",), file.document.where(*location))},
            )
        outputs, models = dict(outputs_of(settings)), []
        if isinstance(settings, Mesh):
            models = [self.model(file, one.mesh, (*location, "pick", at)) for at, one in enumerate(settings.pick)]
            if settings.occlusion:
                outputs[("partial",)] = self._partial(file, settings)
        if isinstance(settings, Quad):
            self._material(settings.material, file.document.where(*location, "material"))
            self.colours += [(settings.colour, file.document.where(*location, "colour"))] if settings.colour else []
        numbers = {
            ".".join(map(str, place[:-1] if place[-1] == "then" and kind != "variation" else place)): self.output(
                file, output, (*location, *place)
            )
            for place, output in outputs.items()
        }
        return Node(name, kind, settings, numbers, models)

    def _partial(self, file: _File, mesh: Mesh) -> str | Rule:
        """A name is a rule's if there is such a rule, and else a mesh's."""
        if isinstance(mesh.partial, str) and (
            mesh.partial not in file.settings.rules or self._is_within(file, mesh.partial)
        ):
            same = {"mitre": mesh.mitre, "collision": mesh.collision}
            return Rule.model_validate({"mesh": {"pick": mesh.partial, "occlusion": False, **same}})
        return mesh.partial or Rule.model_validate({"quad": {}})

    def _is_within(self, file: _File, rule: str) -> bool:
        return (file.path, ("rules", rule)) in self.chain

    def model(self, file: _File, name: str, location: Location) -> Model:
        own = file.settings.meshes.get(name)
        if (key := (file.path if own else None, name)) not in self.models:
            where = file.document.where(*(("meshes", name) if own else location))
            if own:
                self.read += files_of_mesh(own.file)
                size = (own.size[0], own.size[1]) if own.size else None
                self.models[key] = load_model(own.file, name, size, cache_folder(), where)
            else:
                self.models[key] = self.stock.model(name, where, list(file.settings.meshes))
            for piece in self.models[key].pieces:
                self.colours += [(piece.colour, where)] if piece.colour else []
                if isinstance(piece.material, Material):
                    keep_material(self.materials, piece.material, where)
        return self.models[key]

    def surfaces(self, surfaces: Surfaces, where: str) -> None:
        for key, name in surfaces:
            if name:
                self._material(name, f"{where}.{key}")

    def _material(self, name: str, where: str) -> None:
        if name not in OWN:
            keep_material(self.materials, self.stock.material(name, where), where)

    def check_colours(self, known: dict[str, list[str]]) -> None:
        for name, where in self.colours:
            if name not in known and not read_colour(name):
                raise InputError(f'{where}: no colour "{name}".{suggest(name, known) or " Add it under `colours`."}')


def keep_material(materials: dict[str, Material], material: Material, where: str) -> None:
    if materials.setdefault(material.name, material) != material:
        raise InputError(f'{where}: another mesh has a different material named "{material.name}". Rename one file.')


def _label(path: Path, location: Location) -> str:
    return f"{path.stem}: {'.'.join(map(str, location[1:] if location[0] == 'rules' else location))}"
