"""The layout of the facade kit's textures: above all, where each view lies in its atlas of glass."""

from .rect import Rect

WIDTH = 12.0  # metres across the glass
SURFACE_WIDTH = 1.8  # and across the stone and the brick
BLEED = 0.08  # a mesh keeps this far inside a view, so that filtering does not reach the next


def _row(bottom: float, top: float, *names: str) -> dict[str, Rect]:
    return dict(zip(names, Rect(0, bottom, WIDTH, top).grid(len(names)), strict=True))


PANES = (
    _row(0, 2, "curtains", "blind", "nets", "plant", "drapes", "room", "hall", "stairs")
    | _row(2, 5, "lobby", "grocer", "bookshop", "cafe")
    | _row(5, 7.5, "clothes", "florist", "baker", "gallery")
    | _row(7.5, 10, "office", "office_blind", "office_dark", "office_late", "office_shaded")
    | _row(10, 12, "works", "works_dusty", "works_patched", "works_dark")
)
WORKS_GRID = (6, 4)  # the small panes of a steel window, across and up


def uv(name: str, across: float, up: float) -> tuple[float, float]:
    """The texture coordinates of a place in a view, given from 0 to 1 from its bottom left."""
    box = PANES[name].grown(-BLEED)
    return (box.left + across * box.width) / WIDTH, 1 - (box.bottom + up * box.height) / WIDTH
