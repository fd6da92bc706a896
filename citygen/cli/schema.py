"""citygen schema"""

import json


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from citygen.config.schema import config_schema

    print(json.dumps(config_schema(), indent=1))
