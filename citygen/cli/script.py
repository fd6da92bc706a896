"""citygen script"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from citygen.cli.options import NewFile
from citygen.cli.terminal import print_or_save
from citygen.errors import InputError, suggest

SCRIPTS = {
    "blender": "citygen_blender.py",
    "godot": "citygen_godot.gd",
    "unity": "CitygenImporter.cs",
    "unreal": "citygen_unreal.py",
}


def script(engine: Annotated[str, Argument(help=f"One of {', '.join(SCRIPTS)}.")], out: NewFile = None) -> None:
    """Give the script that loads a build folder into an engine."""
    if engine not in SCRIPTS:
        raise InputError(f'There is no script for "{engine}".{suggest(engine, SCRIPTS, listing="There are")}')
    text = (Path(__file__).parents[1] / "engines" / SCRIPTS[engine]).read_bytes()
    print_or_save(text, out, "Its first lines say how to run it.")
