"""From the names in a config to families of materials."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citygen.config.document import Document, missing_file
from citygen.config.fields import NAME, listed
from citygen.config.models import Config, Object, fold
from citygen.errors import InputError, suggest
from citygen.materials import builtin
from citygen.materials.builtin import Storeys
from citygen.materials.drawings import DETAIL, Drawing, cache_folder
from citygen.materials.material import POSTFIXES, Family, Image, MapKind, Material, Role, image_name

if TYPE_CHECKING:
    from citygen.materials.files import MaterialFolders


class Library:
    """Finds a base in `material_dirs`, then among the built-in ones, and its children by postfix."""

    def __init__(self, config: Config) -> None:
        self.warnings: list[str] = []
        self._config = config
        self._cache = cache_folder()
        self._folders = _open_folders(config)
        self._own: dict[str, Family] = {}

    def families(self) -> list[list[Family]]:
        """Each object's families, in the order of its bases."""
        document, found = self._config._document, []
        if faults := unknown_bases(self._config.model_dump(), document):
            raise InputError("\n".join(faults))
        for index, settings in enumerate(self._config.objects):
            found.append([self._family(base, settings) for base in settings._bases])
            _refuse_clashes(found[-1], document.where("objects", index, "materials"))
        return found

    def _family(self, base: str, settings: Object) -> Family:
        folders = self._folders
        if folders and base not in self._own and (base not in builtin.FAMILIES or folders.define(base).has_look):
            self._own[base] = self._own_family(base, folders)
        if base in self._own:
            return self._own[base]
        return tuple(self._replaced(self._built_in(base, role, settings), base) for role in Role)

    def _own_family(self, name: str, folders: "MaterialFolders") -> Family:
        definitions = [folders.define(name + postfix) for postfix in POSTFIXES]
        base = definitions[Role.LOWER]
        self.warnings += [
            f'no {base.folder and base.folder / child.name}.png (or .jpg or .yaml), so "{child.name}" '
            f'takes the mean colour of "{name}".'
            for child in definitions
            if not child.folder
        ]
        return tuple(definition.resolve(base) for definition in definitions)

    def _replaced(self, material: Material, base: str) -> Material:
        """A user's files may replace one child of a built-in family, or adjust its settings and other maps."""
        if not self._folders:
            return material
        own, inherited = self._folders.define(material.name), self._folders.define(base)
        if own.has_look:
            return own.resolve(inherited)
        settings = {key: value for key, value in (inherited.settings | own.settings).items() if value is not None}
        return replace(material, maps=material.maps | own.images(), **settings)

    def _built_in(self, base: str, role: Role, settings: Object) -> Material:
        name, textures = base + POSTFIXES[role], self._config.textures
        storeys = Storeys() if role is Role.ROOF else storeys_of(settings)
        drawing = Drawing(base, POSTFIXES[role], storeys, textures.size, self._cache)
        drawings: dict[MapKind, Drawing] = {"albedo": drawing, "normal": drawing, "roughness": drawing}
        if textures.lit_windows and role in (Role.LOWER, Role.UPPER):
            drawings["emissive"] = drawing
        if role is Role.ROOF:
            drawings["detail"] = Drawing(base, DETAIL, storeys, 0, self._cache)
        maps = {
            kind: Image(image_name(name, kind, source.path(kind).suffix), source.path(kind), source.identity, source)
            for kind, source in drawings.items()
        }
        return Material(name, maps, metallic=1.0, tint=builtin.FAMILIES[base].tint, detail_width=builtin.DETAIL_WIDTH)


def unknown_bases(content: Any, document: Document) -> list[str]:
    """A message for each base that cannot be found, in a config that may have other faults too."""

    def under(block: Any, key: str) -> list[Any]:
        return listed(block.get(key)) if isinstance(block, dict) else []

    own, folders = [], [document.folder / Path(str(name)).expanduser() for name in under(content, "material_dirs")]
    if not all(folder.is_dir() for folder in folders):
        return []  # that is the fault to mend first
    if folders:
        from citygen.materials.files import MaterialFolders

        own = (files := MaterialFolders(folders, lit_windows=False)).bases()
    return [
        f'{document.where("objects", index, "materials", number, "base")}: no material "{base}".'
        + suggest(base, [*own, *builtin.FAMILIES], listing="There are")
        for index, settings in enumerate(under(content, "objects"))
        for number, entry in enumerate(under(settings, "materials"))
        for base in under(entry, "base")
        if isinstance(base, str)
        and NAME.fullmatch(base)
        and base not in builtin.FAMILIES
        and not (folders and files.has(base))
    ]


def storeys_of(settings: Object) -> Storeys:
    return Storeys(
        settings.ground_floor_offset, settings._ground_floor, settings.floor_height, settings.floors_per_texture
    )


def _open_folders(config: Config) -> "MaterialFolders | None":
    if not config.material_dirs:
        return None
    from citygen.materials.files import MaterialFolders

    for index, folder in enumerate(config.material_dirs):
        if not folder.is_dir():
            where = config._document.where("material_dirs", index)
            raise InputError(f"{where}: {folder}: {missing_file(folder, 'folder')}")
    return MaterialFolders(config.material_dirs, config.textures.lit_windows)


def _refuse_clashes(families: list[Family], where: str) -> None:
    owners: dict[str, str] = {}
    for family in families:
        base = family[Role.LOWER].name
        names = [material.name for material in family]
        for name in names + [image.name for material in family for image in material.maps.values()]:
            if (other := owners.setdefault(fold(name), base)) != base:
                raise InputError(f'{where}: "{other}" and "{base}" would share the name {name}. Rename one.')
