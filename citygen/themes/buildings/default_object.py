"""Fitting the packaged object to a source that does not have OpenStreetMap's or Overture's tags."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from citygen.config.loading import is_inherited, is_packaged
from citygen.config.objects import HEIGHT_TAG, Object
from citygen.errors import short_list
from citygen.sources.columns import match_columns
from citygen.sources.joining.layer import joins_of
from citygen.sources.meanings.judgement import ColumnJudgement, judge_columns
from citygen.sources.meanings.names import other_measures, read_name
from citygen.sources.meanings.sample import has_standard_tags, sample_columns
from citygen.sources.tags import PACKED
from citygen.themes.buildings.joining.default import with_joined_first, with_lengths_in_metres
from citygen.themes.buildings.selection import FootprintLayerBase
from citygen.themes.buildings.solids import AnyLayer, starts_with_solids
from citygen.themes.planning import ScanContext

SAMPLE_ROWS = 5000
PARENT = "building_id"
INIT = "`citygen init` drafts a config to change that."
READ_AS = {
    "floor_number_tag": "floors",
    "height_tag": "heights",
    "roof_level_tag": "roof levels",
    "eave_level_tag": "eave levels",
    "ground_tag": "ground levels",
    "min_height_tag": "undersides",
}
# Keys that are judged together. If an object names one of these tags itself, all are taken at their word.
HEIGHT_KEYS = ("height_tag", "roof_level_tag", "eave_level_tag")


def with_fitted_objects(layers: list[AnyLayer], context: ScanContext) -> list[AnyLayer]:
    """The layers, with each object that is or extends the packaged one fitted to the layers that it reads."""
    objects = {number: settings for one in layers for number, settings in one.objects.items()}
    elevation, warnings = context.config.elevation, context.warnings
    has_surface = bool(elevation and (elevation.dsm or elevation.points))
    for number, settings in objects.items():
        if is_packaged(settings):
            own = [replace(one, objects={number: settings}) for one in layers if number in one.objects]
            objects[number], notes = fit_default(settings, own, has_surface and bool(settings.lidar))
            if context.config._has_ground and not objects[number].vector_tag and _are_streets(own):
                objects[number], notes = settings, []
            warnings.extend(note for note in notes if note not in warnings)
            if objects[number].height_unit != settings.height_unit:
                layers = [replace(one, layer=with_lengths_in_metres(one.layer, settings)) for one in layers]
    return [replace(one, objects={number: objects[number] for number in one.objects}) for one in layers]


def _are_streets(sources: Sequence[FootprintLayerBase]) -> bool:
    """Whether the layers have OpenStreetMap's streets, so that a feature with no `building` tag is no building."""
    return all(match_columns(["highway"], one.layer.columns) for one in sources)


def fit_default(settings: Object, sources: Sequence[FootprintLayerBase], has_lidar: bool) -> tuple[Object, list[str]]:
    """The packaged object as it suits the sources' columns, and warnings that say what was assumed.

    The judgement rests on the first rows alone, whatever the `area`, so a rebuild and a clean build agree. It leaves
    joined columns out, so that an edit to a table cannot change how the other buildings are read.
    """
    joined = {name for one in sources for join in joins_of(one.layer) for name in join.joined}
    sources = [replace(one, layer=joins[0].base) if (joins := joins_of(one.layer)) else one for one in sources]
    fullest = max(sources, key=lambda one: len(_measures(one)))
    columns, changes, notes = fullest.layer.columns, dict[str, Any](), list[str]()
    selects = any({"building", *PACKED} & one.matches.keys() for one in sources)
    own = {key for key in Object.model_fields if settings.extends and not settings._inherits(key)}
    are_standard = [has_standard_tags(one.layer.columns) for one in sources]
    if not any(are_standard) and all(_measures(one) <= _measures(fullest) for one in sources):
        alike = [one.layer for one in sources if one.layer.columns == columns]
        sample = sample_columns(alike, fullest.crs, SAMPLE_ROWS)
        selects &= sample.building_is_a_tag or "building" not in fullest.matches
        found = _without_own(judge_columns(sample), own, _own_columns(settings, own, columns))
        columns = (*columns, HEIGHT_TAG) if starts_with_solids(fullest) else columns
        changes = {key: value for key, value in _changes(settings, found, columns).items() if key not in own}
        notes = _remarks(settings, changes, found, columns)
        columns = (*columns, HEIGHT_TAG) if sample.are_solids else columns
    elif unused := sorted({name for one in sources for name in other_measures(one.layer.columns, settings._tags)}):
        why = "" if all(are_standard) else " The files differ in their columns, so no values or units were judged."
        notes = [] if HEIGHT_TAG in columns or own.intersection(HEIGHT_KEYS) else [_unused(unused) + why]
    selects |= "vector_tag" in own
    fitted = settings.model_copy(update=changes | ({} if selects else {"vector_tag": []}))
    fitted = with_joined_first(fitted, settings, joined, columns)
    if not ("parent_tag" in own or PARENT in joined or any(map(_may_name_parents, sources))):
        fitted = fitted.model_copy(update={"parent_tag": [tag for tag in fitted.parent_tag if tag != PARENT]})
    if not selects:
        start = f'{fullest.layer} has no "building" tag, so all its polygons are built, with'
    elif notes or changes.keys() - {"missing_values"}:
        start = f"{fullest.layer} is built with"
    else:
        return fitted, []
    return fitted, [" ".join([f"{start} {_reading(fitted, columns, joined, has_lidar)}.", *notes, INIT])]


def _own_columns(settings: Object, own: set[str], columns: Collection[str]) -> set[str]:
    """The columns that an object's `own` keys read as floors, heights or levels."""
    return {name for key in own & READ_AS.keys() for name in match_columns(getattr(settings, key), columns).values()}


def _without_own(found: ColumnJudgement, own: set[str], taken: set[str]) -> ColumnJudgement:
    """The judgement, less what the keys that an object sets itself have settled, and the columns they have `taken`."""
    if own.intersection(HEIGHT_KEYS):
        floors = {key: names for key, names in found.tags.items() if key == "floor_number_tag"}
        found = replace(found, tags=floors, unit=None, doubts=[], unused=[])
    if "floor_number_tag" in own:
        found = replace(found, unused=[name for name in found.unused if read_name(name).kind != "floors"])
    if "height_unit" in own:
        found = replace(found, unit=None, doubts=[doubt for doubt in found.doubts if "height_unit" not in doubt])
    tags = {key: [name for name in names if name not in taken] for key, names in found.tags.items() if key not in own}
    return replace(found, tags={key: names for key, names in tags.items() if names})


def _may_name_parents(source: FootprintLayerBase) -> bool:
    """Whether a layer may have parts that name their outline. A register's `BUILDING_ID` is the feature's own id."""
    return PARENT in source.layer.columns or bool({"num_floors", "building:part", *PACKED} & source.matches.keys())


def _measures(source: FootprintLayerBase) -> set[str]:
    return {name for name in source.layer.columns if read_name(name).kind in ("floors", "top")}


def _changes(settings: Object, found: ColumnJudgement, columns: Collection[str]) -> dict[str, Any]:
    """The keys in which the judgement differs from the packaged object."""
    changes: dict[str, Any] = {}
    for key in ("height_tag", "min_height_tag"):
        if (kept := _without_misled(getattr(settings, key), found, columns)) != getattr(settings, key):
            changes[key] = kept
    kept = _without_misled(settings.roof.height_tag, found, columns)
    if kept != settings.roof.height_tag and is_inherited(settings, "roof", "height_tag"):
        changes["roof"] = settings.roof.model_copy(update={"height_tag": kept})
    adopted = set()
    for key, names in found.tags.items():
        own = match_columns(changes.get(key, getattr(settings, key)), columns)
        if set(names) - set(own.values()):
            changes[key] = names + [tag for tag, name in own.items() if name not in names]
            adopted.add(key)
    # A column that the packaged object names stays in metres while its unit is in doubt.
    is_settled = found.unit and (adopted & {"height_tag", "roof_level_tag"} or not found.unit.other)
    if found.unit and found.unit.name != "m" and is_settled:
        changes["height_unit"] = found.unit.name
    if codes := [str(code) for code in found.codes if code > 0 or adopted]:
        changes["missing_values"] = list(dict.fromkeys([*settings.missing_values, *codes]))
    return changes


def _without_misled(tags: list[str], found: ColumnJudgement, columns: Collection[str]) -> list[str]:
    matches = match_columns(tags, columns)
    return [tag for tag in tags if matches.get(tag) not in found.misleading]


def _remarks(settings: Object, changes: dict[str, Any], found: ColumnJudgement, columns: Collection[str]) -> list[str]:
    """Sentences on the unit, on the columns that are not read as their names suggest, and on each doubt."""
    notes, fitted = [], settings.model_copy(update=changes)
    if found.unit and "height_unit" in changes:
        notes.append(f"Heights are read in {found.unit.name}: {found.unit.reason}.")
    elif found.unit and found.unit.other:
        notes.append("Heights are read in m.")
    named, read = (match_columns(one._tags, columns).values() for one in (settings, fitted))
    inherited = (tag for key, tags in settings._named_tags.items() if is_inherited(settings, *key) for tag in tags)
    suggested = match_columns(inherited, columns).values()
    notes += [f'"{name}" {why}.' for name, why in found.misleading.items() if name in suggested]
    unused = [name for name in found.unused if name not in read and name not in named]
    return notes + found.doubts + ([_unused(unused)] if unused else [])


def _unused(names: list[str]) -> str:
    quoted = [f'"{name}"' for name in names]
    return f"Not used, though it may hold floors or heights: {short_list(quoted)}."


def _reading(settings: Object, columns: Collection[str], joined: Collection[str], has_lidar: bool) -> str:
    """Where floors and heights come from, as the end of a sentence."""
    found = {what: match_columns(getattr(settings, key), columns).values() for key, what in READ_AS.items()}
    found |= {f"joined {what}": match_columns(getattr(settings, key), joined).values() for key, what in READ_AS.items()}
    parts = [f'{what} from "{next(iter(names))}"' for what, names in found.items() if names]
    parts += ["heights from the 3D shapes"] if HEIGHT_TAG in columns else []
    parts += ["heights from the lidar"] if has_lidar else []
    return f"{', '.join(parts)}, or else guessed" if parts else "guessed heights"
