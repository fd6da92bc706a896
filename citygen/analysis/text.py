"""Figures and users' text, made fit to show."""

import html
import re
from collections.abc import Mapping

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # XML forbids most of these, even escaped


def size_text(size: int) -> str:
    """1536 -> "1.5 kB" """
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= 0.99995 * factor:
            return f"{size / factor:,.1f} {unit}"
    return f"{size} B"


def number_text(value: float) -> str:
    """With at most two decimals. 2.50 -> "2.5" """
    return f"{round(value, 2) + 0.0:.10g}"


def shares_text(counts: Mapping[str, int]) -> str:
    """{"tag": 3, "guess": 1} -> "75% tag, 25% guess". Only a share that is all shows as 100%, and none as 0%."""
    total = sum(counts.values())

    def percent(count: int) -> str:
        return "<1%" if count < total / 100 else ">99%" if total * 0.99 < count < total else f"{count / total:.0%}"

    return ", ".join(f"{percent(count)} {name}" for name, count in counts.items())


def markup_text(text: object) -> str:
    """Text escaped for HTML and SVG, with control characters replaced."""
    return html.escape(UNPRINTABLE.sub("\ufffd", str(text)))
