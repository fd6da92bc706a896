"""citygen schema"""

import json
from typing import Annotated

from typer import Option


def schema(ruleset: Annotated[bool, Option("--ruleset", help="That of a facade ruleset instead.")] = False) -> None:
    """Print the config's JSON Schema, for editors."""
    from citygen.config.schema import config_schema
    from citygen.facades.json_schema import ruleset_schema

    print(json.dumps(ruleset_schema() if ruleset else config_schema(), indent=1))
