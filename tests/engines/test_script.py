"""citygen script"""

from pathlib import Path

import pytest

from citygen.cli.script import script
from citygen.errors import InputError


@pytest.mark.parametrize(
    ("engine", "words"),
    [("blender", "import bpy"), ("godot", "TESTED ON GODOT 3.2 ONLY"), ("unity", "UNTESTED"), ("unreal", "UNTESTED")],
)
def test_a_script_is_printed_or_written_but_never_over_a_file(engine, words, capfd):
    script(engine)
    printed = capfd.readouterr().out
    script(engine, Path("mine"))
    assert (Path("mine").read_text(), words in printed, engine in printed.lower()) == (printed, True, True)
    with pytest.raises(InputError, match="Name a new file"):
        script(engine, Path("mine"))


def test_an_unknown_engine():
    with pytest.raises(InputError, match='Did you mean "unreal"'):
        script("Unreal5")
