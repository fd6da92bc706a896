"""The config's JSON Schema, which gives editors completion and checks."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from citygen.config.fields import as_text, listed, none_by_name
from citygen.config.models import Config

Schema = dict[str, Any]

LIMITS = {"ge": "minimum", "le": "maximum"}
HINTS = {
    "align": "Where openings go on a wall.",
    "area": "[west, south, east, north] in degrees, or a polygon file.",
    "attribution": "A credit for the manifest and the tiles.",
    "base": "A base material, or several to pick from by id.",
    "category": "Values of the category tag, or a numeric range.",
    "category_tag": "The tag that materials and guesses match on.",
    "corner_angle": "Degrees. A gentler turn does not end a wall.",
    "crs": "A coordinate system, such as EPSG:3067.",
    "default": "Serve every building that no entry matches.",
    "default_floors": "Floors where there is neither a tag nor a guess.",
    "embed": "Put the images inside each tile.",
    "enabled": "False leaves this object's tiles as they are.",
    "encoding": "The text encoding, if the file's own is missing or wrong.",
    "engine": "The library that reads GDAL's formats.",
    "exclude": "Features to leave out.",
    "floor_height": "Metres.",
    "floor_number_tag": "The tag that holds floors, including the ground floor.",
    "floors": "Floors, including the ground floor.",
    "floors_per_texture": "Upper floors in one texture.",
    "footprint": "A range of square metres.",
    "ground_floor_height": "Metres. Default: floor_height.",
    "ground_floor_offset": "The pedestal's height in metres.",
    "guesses": "Floors for buildings whose tags give neither floors nor a height.",
    "height_tag": "The tag that holds the height from the ground to the top.",
    "height_unit": "The unit of heights that name none.",
    "id_tag": "The tag that identifies a building.",
    "ids": "Building ids.",
    "keep_tags": "Tags to store for inspection.",
    "layer": "The layer or table to read.",
    "lit_windows": "Add lit windows as emissive maps.",
    "material_dirs": "Folders of your own materials.",
    "materials": "Which base material each building gets. The first match wins.",
    "max": "Excluded.",
    "min": "Included.",
    "missing_values": "Codes that only mean unknown.",
    "name": "Names the object's files.",
    "objects": "Sets of features that are built alike. A feature belongs to the first that selects it.",
    "origin": "[east, north] in the build's CRS.",
    "path": "Another file to read this object from.",
    "size": "Pixels across a built-in texture.",
    "source": "How to read the source.",
    "split_length": "A cell's side in metres, or none for a single mesh.",
    "textures": "How images are made and stored.",
    "vector_tag": "key, key=a|b or key!=a|b, or a list of them.",
}


class _AsTyped(GenerateJsonSchema):
    """Describes what may be typed, which is more than what it becomes."""

    def function_before_schema(self, schema: Any) -> Schema:
        inner, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is listed:
            return {"anyOf": [inner["items"], inner, {"type": "null"}]}
        if function is as_text:
            return {"type": ["string", "number", "boolean"]}
        return {"anyOf": [inner, {"enum": ["none", "None"]}]} if function is none_by_name else inner

    def generate_inner(self, schema: Any) -> Schema:
        """Limits that follow a validator come out under pydantic's own names."""
        return {LIMITS.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def tagged_union_schema(self, schema: Any) -> Schema:
        return {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> Schema:
    schema = Config.model_json_schema(schema_generator=_AsTyped)
    for block in (schema, *schema["$defs"].values()):
        block.pop("description", None)
        for key, field in block["properties"].items():
            field["description"] = HINTS[key]
    return {"$schema": _AsTyped.schema_dialect, **schema, "title": "citygen config"}
