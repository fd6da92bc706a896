"""citygen script"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citygen.cli.terminal import harmless
from citygen.errors import InputError, suggest

SCRIPTS = {
    "blender": "citygen_blender.py",
    "godot": "citygen_godot.gd",
    "unity": "CitygenImporter.cs",
    "unreal": "citygen_unreal.py",
}


def script(
    engine: Annotated[str, Argument(help=f"One of {', '.join(SCRIPTS)}.")],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write it to a new file. Default: print it.")
    ] = None,
) -> None:
    """Give the script that loads a build folder into an engine."""
    if engine not in SCRIPTS:
        raise InputError(f'There is no script for "{engine}".{suggest(engine, SCRIPTS, listing="There are")}')
    text = (Path(__file__).parents[1] / "engines" / SCRIPTS[engine]).read_bytes()
    if not out:
        sys.stdout.buffer.write(text)
        return
    try:
        with out.open("xb") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}. Name a new file with -o.") from None
    print(harmless(f"Wrote {out}. Its first lines say how to run it."))
