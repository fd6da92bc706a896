"""citygen explain"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def explain(
    folder: Annotated[Path, Argument(metavar="DIR", help="The build folder.", readable=False)],
    name: Annotated[str, Argument(metavar="ID", help="The building's id, such as way/8033120.")],
    as_json: Annotated[bool, Option("--json", help="Print it as one JSON object.")] = False,
) -> None:
    """Show each value of a building, and where it came from."""
    from citygen.analysis import tracing
    from citygen.dataset.manifest import open_manifest

    explanation = tracing.explain(*open_manifest(folder.expanduser()), name)
    print(json.dumps(explanation) if as_json else explanation)
