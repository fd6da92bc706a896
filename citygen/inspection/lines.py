"""Lines of YAML in which a source's names and values stay text."""

import json

from citygen.inspection.profile import LayerProfile


def share(count: int, profile: LayerProfile) -> str:
    return f"{count / profile.features:.0%} of the features"


def line(key: str, value: object, note: str, indent: int = 0) -> str:
    """A line of YAML with `note` as its comment. The value is written as JSON, which quotes any tag's name."""
    text = "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
    return f"{' ' * indent}{key}: {text}" + (comment(note, 2) if note else "")


def comment(text: str, indent: int = 0) -> str:
    return " " * indent + "# " + "".join(c if c.isprintable() else " " for c in text)
