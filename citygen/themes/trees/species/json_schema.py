"""A tree's JSON Schema, which gives editors completion and checks."""

from pydantic.json_schema import models_json_schema

from citygen.config.schema import Schema, ShorthandSchemaGenerator
from citygen.themes.trees.species.schema import KINDS, TreeFile, TreeMaterial


def tree_schema() -> Schema:
    schema = TreeFile.model_json_schema(schema_generator=ShorthandSchemaGenerator)
    wanted = [TreeMaterial, *KINDS.values()]
    _, blocks = models_json_schema(
        [(model, "validation") for model in wanted], schema_generator=ShorthandSchemaGenerator
    )
    for block in blocks["$defs"].values():
        block.pop("required", None)  # any key may come from the block that it copies
    for section, models in (("materials", [TreeMaterial]), ("components", list(KINDS.values()))):
        forms = [{"$ref": f"#/$defs/{model.__name__}"} for model in models]
        schema["properties"][section]["additionalProperties"] = {"anyOf": forms}
    return {
        "$schema": ShorthandSchemaGenerator.schema_dialect,
        **schema,
        **blocks,
        "title": "citygen tree",
        "description": "A species.",
    }
