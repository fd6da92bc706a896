"""A ruleset's JSON Schema, which gives editors completion and checks."""

from citygen.config.schema import Schema, ShorthandSchemaGenerator
from citygen.facades.schema import MeshRule, Ruleset

NULL = {"type": "null"}
# For the keys whose fields, types and blocks have no description.
HINTS = {
    "Surfaces.roof": "The roof's material.",
    "Surfaces.floor": "The underside's material.",
    "Surfaces.fill": "The material of gables and parapets.",
    **{f"Surfaces.{way}": f"The fill that faces {way}." for way in ("north", "east", "south", "west")},
}


def ruleset_schema() -> Schema:
    schema = Ruleset.model_json_schema(schema_generator=ShorthandSchemaGenerator)
    blocks = schema["$defs"]
    for name, block in {"Ruleset": schema, **blocks}.items():
        for key, field in block["properties"].items():
            field["description"] = _description(field, blocks) or HINTS[f"{name}.{key}"]
    blocks["Rule"] |= {"minProperties": 1, "maxProperties": 1}
    for field in blocks["Rule"]["properties"].values():
        field["anyOf"].remove(NULL)
        del field["default"]
    blocks["SplitPiece"]["oneOf"] = [{"required": ["size"]}, {"required": ["expand"]}]
    for picks in (blocks[MeshRule.__name__]["properties"]["pick"], blocks["Rule"]["properties"]["mesh"]["anyOf"][1]):
        picks["anyOf"] = [form for form in picks["anyOf"] if form != NULL]
    return {"$schema": ShorthandSchemaGenerator.schema_dialect, **schema, "title": "citygen ruleset"}


def _description(field: Schema, blocks: Schema) -> str:
    """A field's own description, or else that of the first type in its union that has one."""
    if "description" in field:
        return field["description"]
    if "$ref" in field:
        return blocks[field["$ref"].rpartition("/")[2]].get("description", "")
    return next(filter(None, (_description(form, blocks) for form in field.get("anyOf", []))), "")
