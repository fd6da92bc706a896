import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT


@pytest.mark.filterwarnings("ignore::RuntimeWarning:pyogrio")
def test_first_city_runs_and_rebuilds_one_tile(monkeypatch, capsys):
    for folder in ("data", "configs", "notebooks"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("city"))
    monkeypatch.chdir("notebooks")
    names = {}
    for cell in json.loads(Path("first_city.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.endswith("-> 9")
