"""Reads a species' YAML file, and resolves what it copies from other species with `like` and `of`."""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from citygen.config.document import Document, Location, missing_file, read_yaml
from citygen.config.validation import validate
from citygen.errors import InputError, suggest
from citygen.themes.trees.species.schema import KINDS, AnyComponent, Leaves, Reusable, TreeFile, TreeMaterial, Trunk

BUILT_IN = Path(__file__).with_name("builtin")
SPECIES = tuple(sorted(path.stem for path in BUILT_IN.glob("*.yaml")))
MAX_FILES = 50  # in one chain of copying
REUSE_KEYS = ("like", "of")


@dataclass(frozen=True)
class BlockDocument(Document):
    """A file's document, with locations that start at one material or component."""

    block: Location = ()

    def where(self, *location: str | int) -> str:
        return super().where(*self.block, *location)


@dataclass
class SpeciesDefinition:
    """A species' validated materials and components, by name, and where each was written."""

    materials: dict[str, TreeMaterial] = field(default_factory=dict)
    components: dict[str, AnyComponent] = field(default_factory=dict)
    places: dict[Location, BlockDocument] = field(default_factory=dict)  # by ("materials" or "components", name)

    def where(self, component: str, *key: str) -> str:
        return self.places["components", component].where(*key)


def find(name_or_path: str, where: str) -> Path:
    """The file of a built-in species, or a user's file. `where` starts the error if there is neither."""
    if name_or_path in SPECIES:
        return BUILT_IN / f"{name_or_path}.yaml"
    path = Path(name_or_path)
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{where}: {path}: {missing_file(path)}")
    raise InputError(f'{where}: no species "{name_or_path}".{suggest(name_or_path, SPECIES, listing="There are")}')


class SpeciesReader:
    """Reads species files, each only once. `files` ends up with every file that was read."""

    def __init__(self) -> None:
        self.files: dict[Path, SpeciesDefinition | None] = {}  # None while it is being read

    def read(self, path: Path, where: str) -> SpeciesDefinition:
        key = path.resolve()
        if key not in self.files:
            if sum(one is None for one in self.files.values()) >= MAX_FILES:
                raise InputError(f"{where}: over {MAX_FILES} files copy from one another. Shorten the chain.")
            self.files[key] = None
            self.files[key] = self._define(path)
        if (definition := self.files[key]) is None:
            raise InputError(f"{where}: {path.name} would copy from itself. Remove this key.")
        return definition

    def _source(self, name_or_path: str, where: str) -> SpeciesDefinition:
        return self.read(find(name_or_path, where), where)

    def _define(self, path: Path) -> SpeciesDefinition:
        content, document = read_yaml(path)
        file_keys = validate(TreeFile, content, document)
        base = self._source(file_keys.like, document.where("like")) if file_keys.like else SpeciesDefinition()
        tree = SpeciesDefinition(dict(base.materials), dict(base.components), dict(base.places))
        for section in ("materials", "components"):
            for name, keys in getattr(file_keys, section).items():
                place = BlockDocument(document.name, document.folder, document.lines, (section, name))
                if not isinstance(keys, dict):
                    raise InputError(f"{place.where()}: expected a block of keys.")
                tree.places[section, name] = place
                self._add(tree, section, name, keys)
        return tree

    def _add(self, tree: SpeciesDefinition, section: str, name: str, keys: dict[str, Any]) -> None:
        """Validates one material or component, laid over the block that it copies, and adds it to `tree`."""
        place = tree.places[section, name]
        reuse = validate(Reusable, {key: keys[key] for key in REUSE_KEYS if key in keys}, place)
        source = self._source(reuse.of, place.where("of")) if reuse.of else tree
        blocks, original = getattr(source, section), reuse.like or name
        if (reuse.of or reuse.like) and original not in blocks:
            hint = suggest(original, blocks, listing="There are")
            there = f"in the {section} of {Path(reuse.of).name}" if reuse.of else f"in the {section} above"
            raise InputError(f'{place.where("like")}: no "{original}" {there}.{hint}')
        copied = blocks[original].model_dump(exclude_unset=True) if original in blocks else {}
        if reuse.of and "material" not in keys and copied.get("material") in source.materials:
            copied["material"] = _copy_material(tree, source, copied["material"], Path(reuse.of).stem)
        merged = copied | {key: value for key, value in keys.items() if key not in REUSE_KEYS}
        if section == "materials":
            tree.materials[name] = validate(TreeMaterial, merged, place)
        elif (kind := KINDS.get(str(merged.get("type")))) is None:
            hint = "" if "type" in merged else suggest(name, blocks)
            raise InputError(f"{place.where('type')}: expected a type of trunk, branches or leaves.{hint}")
        else:
            tree.components[name] = validate(kind, merged, place)


def _copy_material(tree: SpeciesDefinition, source: SpeciesDefinition, material: str, prefix: str) -> str:
    """Adds a copied component's material to `tree`, and returns the unused name that it got there."""
    name, settings = f"{prefix}_{material}", source.materials[material]
    while tree.materials.setdefault(name, settings) != settings:
        name += "_"
    tree.places["materials", name] = source.places["materials", material]
    return name


def growing_order(tree: SpeciesDefinition, where: str) -> dict[str, AnyComponent]:
    """The components that are not hidden, each after its parents."""
    for name in tree.components:
        _check_links(tree, name)
    try:
        order = list(TopologicalSorter({name: one.parent for name, one in tree.components.items()}).static_order())
    except CycleError as error:
        circle = error.args[1]
        message = f"{' > '.join(circle)} grow from each other. Give one of them another parent."
        raise InputError(f"{tree.where(circle[0], 'parent')}: {message}") from None
    shown: dict[str, AnyComponent] = {}
    for name in order:
        one = tree.components[name]
        if not one.hidden and (not one.parent or any(parent in shown for parent in one.parent)):
            shown[name] = one
    if not any(isinstance(one, Leaves) or one.sides for one in shown.values()):
        raise InputError(f"{where}: there is nothing to draw. Add a trunk under `components` that is not hidden.")
    return shown


def _check_links(tree: SpeciesDefinition, name: str) -> None:
    """Raises InputError unless a component's parents and material exist and suit it."""
    one = tree.components[name]
    if not (one.parent or isinstance(one, Trunk)):
        raise InputError(f'{tree.where(name)}: "parent" is missing. Name the trunk or branches that these grow from.')
    for parent in one.parent:
        if parent not in tree.components:
            hint = suggest(parent, tree.components, listing="There are")
            raise InputError(f'{tree.where(name, "parent")}: no component "{parent}".{hint}')
        if isinstance(tree.components[parent], Leaves):
            raise InputError(f"{tree.where(name, 'parent')}: leaves have no children. Name a trunk or branches.")
    if one.material is None:
        if not (one.mesh if isinstance(one, Leaves) else one.sides == 0):
            raise InputError(f'{tree.where(name)}: "material" is missing. Name one of `materials`.')
    elif one.material not in tree.materials:
        hint = suggest(one.material, tree.materials, listing="There are") or " Add it under `materials`."
        raise InputError(f'{tree.where(name, "material")}: no material "{one.material}".{hint}')
