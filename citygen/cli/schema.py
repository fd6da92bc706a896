"""citygen schema"""

import json
from typing import Annotated

from typer import Option


def schema(
    ruleset: Annotated[bool, Option("--ruleset", help="That of a facade ruleset instead.")] = False,
    tree: Annotated[bool, Option("--tree", help="That of a tree instead.")] = False,
) -> None:
    """Print the config's JSON Schema, for editors."""
    from citygen.config.schema import config_schema
    from citygen.facades.json_schema import ruleset_schema
    from citygen.themes.trees.species.json_schema import tree_schema

    print(json.dumps(tree_schema() if tree else ruleset_schema() if ruleset else config_schema(), indent=1))
