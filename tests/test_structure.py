"""The package's shape, read from its source."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from helpers import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "citygen").rglob("*.py")
}
TREES = {name: ast.parse(path.read_bytes()) for name, path in FILES.items()}


def imports_of(name):
    """The package's modules that one imports anywhere: at the top, in a function, or only for type checking."""
    package = name.split(".")[: None if FILES[name].stem == "__init__" else -1]
    for node in ast.walk(TREES[name]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(
                [*(package[: len(package) + 1 - node.level] if node.level else []), *filter(None, [node.module])]
            )
            yield from (f"{base}.{one.name}" if f"{base}.{one.name}" in FILES else base for one in node.names)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imports_of(name)) & FILES.keys() for name in FILES}
    assert "citygen.partition.scan" in graph["citygen.themes.base"]  # which it imports only for type checking
    TopologicalSorter(graph).prepare()


def test_no_folder_has_over_20_modules():
    sizes = Counter(path.parent for path in FILES.values() if path.stem != "__init__")
    assert [folder for folder, size in sizes.items() if size > 20] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
