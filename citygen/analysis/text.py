"""Figures and users' text, made fit to show."""

import html
import re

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


def markup_text(text: object) -> str:
    """Text escaped for HTML and SVG, with control characters replaced."""
    return html.escape(UNPRINTABLE.sub("\ufffd", str(text)))
