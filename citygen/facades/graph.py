"""A ruleset's graph of rules, as SVG. Scopes flow from left to right."""

import html
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from citygen.facades.loading import LoadedFacade, RuleNode

# Lengths in pixels.
MARGIN, HEADING, COLUMN_GAP, BOX_GAP = 24, 44, 56, 12
HEADER, LINE, PADDING, LETTER = 24, 17, 10, 6.7
LONGEST_TEXT = 34  # characters
MAX_NOTES = 3
SWEEPS = 6
INK, FAINT, WIRE = "#2b2a28", "#6d6a63", "#8d99a6"
ROLES = {
    "starts": ("#2b2a28", ("start",)),
    "divides": ("#1864c4", ("repeat", "split", "alternate", "top_bottom", "edge_mesh", "corner")),
    "routes": ("#a36a00", ("occlusion", "random", "size", "variation", "ruleset")),
    "fills": ("#0b8069", ("mesh", "quad", "panels")),
}
COLOURS = {kind: colour for colour, kinds in ROLES.values() for kind in kinds}


@dataclass(eq=False)
class GraphBox:
    """A rule as drawn, in pixels. A box without a kind is an invisible waypoint, where a wire crosses a column."""

    kind: str = ""
    title: str = ""
    notes: list[str] = field(default_factory=list)
    outputs: list[tuple[str, "GraphBox"]] = field(default_factory=list)
    x: float = 0
    y: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        rows = len(self.notes) + len(self.outputs)
        return HEADER + LINE * rows + 6 * bool(rows) if self.kind else 0

    @property
    def inlet(self) -> float:
        """How far below the box's top its incoming wires end."""
        return HEADER / 2 if self.kind else 0

    def outlet(self, output: int) -> float:
        """How far below the box's top an output's wire starts."""
        return HEADER + 3 + LINE * (len(self.notes) + output + 0.5) if self.kind else 0


def draw_graph(facade: LoadedFacade) -> str:
    """The SVG of a ruleset and the rulesets that it runs. A rule that is written in place has no title."""
    boxes: list[GraphBox] = []
    for node in facade.nodes:
        box = GraphBox(node.kind, node.name.removeprefix(f"{facade.name}: "), _notes(node))
        for key, number in node.outputs.items():
            if facade.nodes[number].name.startswith(f"{node.name}.{node.kind}."):
                boxes[number].title = ""
            if node.kind != "mesh" or node.rule.partial:  # every mesh has plain wall for a default
                box.outputs.append((_label(node, key), boxes[number]))
        boxes.append(box)
    start = GraphBox("start", outputs=[(name, boxes[number]) for name, number in facade.starts.items()])
    return _draw_boxes(facade.name, [start])


def _notes(node: RuleNode) -> list[str]:
    """The lines of text under a box's title."""
    rule = node.rule
    match node.kind:
        case "mesh":
            names = [choice.mesh for choice in rule.pick]
            more = len(names) - MAX_NOTES + 1
            return names if len(names) <= MAX_NOTES else [*names[: MAX_NOTES - 1], f"and {more} more"]
        case "quad":
            return [", ".join(filter(None, [rule.material, rule.colour]))]
        case "repeat" | "split" | "alternate":
            return [f"along {rule.axis}"]
        case "random":
            count = rule.min if rule.min == rule._most else f"{rule.min} to {rule._most}"
            return [f"{count} of {len(rule.of)}" + f", per {rule.per}" * (rule.per != "scope")]
        case "size":
            return [f"{rule.of}'s {'width' if rule.axis == 'x' else 'height'}"]
        case "ruleset":
            return [rule]
    return []


def _label(node: RuleNode, key: str) -> str:
    """An output's label, with the size or the angle that decides which scopes it gets."""
    rule, number = node.rule, key.rpartition(".")[2]
    match node.kind, key:
        case "repeat", _:
            return f"each ≤ {_length(rule.max)}"
        case "split", _:
            piece = rule.pieces[int(number)]
            return f"expand {piece.expand:g}" if piece.expand else _length(piece.size)
        case "alternate", _:
            return f"a {_length(rule.a.size)}" if key == "a" else f"b ≤ {_length(rule.b.max)}"
        case "top_bottom", "top" | "not_top" | "bottom" | "not_bottom":
            return f"{key} {_length(getattr(rule, key).size)}"
        case "random", _:
            return str(int(number) + 1)
        case "size", _:
            return f"{'<' if key == 'less' else '≥'} {_length(rule.limit)}"
        case "corner", _ if key != "main":
            return f"{rule.angles[int(number)].angle:g}° {rule.angles[int(number)].shape}"
    return key


def _length(length: Any) -> str:
    return length if isinstance(length, str) else f"{length:g} m"


def _draw_boxes(title: str, starts: list[GraphBox]) -> str:
    columns = _columns(starts)
    _add_waypoints(columns)
    _untangle(columns)
    x = float(MARGIN)
    for column in columns:
        width = max(_width(box) for box in column)
        for box in column:
            box.x, box.width = x, width
        x += width + COLUMN_GAP
    boxes = [box for column in columns for box in column]
    rise = min(box.y for box in boxes) - MARGIN - HEADING
    for box in boxes:
        box.y -= rise
    width, height = max(x - COLUMN_GAP + MARGIN, 380), max(box.y + box.height for box in boxes) + MARGIN
    legend = "".join(f'<tspan fill="{colour}">■ {role} </tspan>' for role, (colour, _) in ROLES.items())
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" width="{width:.0f}" '
            f'height="{height:.0f}" font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" '
            f'font-size="11" fill="{INK}"><rect width="100%" height="100%" fill="#fbfaf7"/>',
            f'<text x="{MARGIN}" y="{MARGIN + 8}" font-size="16" font-weight="700">{_markup(title)}</text>',
            f'<text x="{MARGIN}" y="{MARGIN + 26}">{legend}</text>',
            f'<path fill="none" stroke="{WIRE}" stroke-width="1.3" d="{"".join(map(_wires, boxes))}"/>',
            *(_drawn(box) for box in boxes if box.kind),
            "</svg>\n",
        ]
    )


def _columns(starts: list[GraphBox]) -> list[list[GraphBox]]:
    """The boxes by column. Each box is one column right of the furthest box that leads to it."""
    inputs, waiting = dict.fromkeys(starts, 0), list(starts)
    for box in waiting:
        for _, target in box.outputs:
            waiting += [] if target in inputs else [target]
            inputs[target] = inputs.get(target, 0) + 1
    columns = [starts]
    while columns[-1]:
        columns.append([])
        for _, target in (output for box in columns[-2] for output in box.outputs):
            inputs[target] -= 1
            columns[-1] += [] if inputs[target] else [target]
    return columns[:-1]


def _add_waypoints(columns: list[list[GraphBox]]) -> None:
    """Adds a waypoint in each column that a wire crosses. Wires to the same box share their waypoints."""
    for column, following in pairwise(columns):
        places = {box: box for box in following}
        for box in column:
            for output, (label, target) in enumerate(box.outputs):
                if target not in places:
                    places[target] = GraphBox(outputs=[("", target)])
                    following.append(places[target])
                box.outputs[output] = label, places[target]


def _untangle(columns: list[list[GraphBox]]) -> None:
    """Sweeps right and left, moving each box level with the mean of its wires."""
    pairs = list(pairwise(columns))
    _stack(columns[0], {})
    for sweep in range(2 * SWEEPS + 1):
        for left, right in reversed(pairs) if sweep % 2 else pairs:
            wanted: dict[GraphBox, list[float]] = {}
            for box in left:
                for output, (_, target) in enumerate(box.outputs):
                    drop = box.outlet(output) - target.inlet
                    moved, y = (box, target.y - drop) if sweep % 2 else (target, box.y + drop)
                    wanted.setdefault(moved, []).append(y)
            _stack(left if sweep % 2 else right, wanted)


def _stack(column: list[GraphBox], wanted: dict[GraphBox, list[float]]) -> None:
    """Moves a column's boxes as near to their wanted tops as they can be. Boxes that would overlap move as a group."""
    tops = {box: sum(ys) / len(ys) for box in column for ys in [wanted.get(box, [box.y])]}
    column.sort(key=lambda box: tops[box] + box.inlet)
    runs: list[list[GraphBox]] = []
    above, height = dict[GraphBox, float](), 0.0  # the room that the boxes over each one take

    def shift(run: list[GraphBox]) -> float:
        return sum(tops[box] - above[box] for box in run) / len(run)

    for box in column:
        above[box] = height
        height += box.height + BOX_GAP
        runs.append([box])
        while len(runs) > 1 and shift(runs[-2]) > shift(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    for run in runs:
        start = shift(run)
        for box in run:
            box.y = start + above[box]


def _width(box: GraphBox) -> float:
    texts = [f"{_short(box.title)} {box.kind} ", *map(_short, box.notes), *(_short(label) for label, _ in box.outputs)]
    return 2 * PADDING + LETTER * max(map(len, texts))


def _wires(box: GraphBox) -> str:
    start = box.x + box.width
    path = "" if box.kind else f"M{box.x:.0f},{box.y:.0f}H{start:.0f}"
    for output, (_, target) in enumerate(box.outputs):
        y, end, middle = box.y + box.outlet(output), target.y + target.inlet, (start + target.x) / 2
        path += f"M{start:.0f},{y:.0f}C{middle:.0f},{y:.0f} {middle:.0f},{end:.0f} {target.x:.0f},{end:.0f}"
    return path


def _drawn(box: GraphBox) -> str:
    colour, right = COLOURS[box.kind], box.width - PADDING
    parts = [
        f'<g transform="translate({box.x:.0f} {box.y:.0f})">',
        f'<rect width="{box.width:.0f}" height="{box.height:.0f}" rx="4" fill="#fff" stroke="{colour}"/>',
        f'<rect width="{box.width:.0f}" height="{HEADER}" rx="4" fill="{colour}"/>',
        f'<text x="{PADDING}" y="16" fill="#fff" font-weight="700">{_markup(box.title)}</text>',
        f'<text x="{right:.0f}" y="16" fill="#fff" opacity=".85" text-anchor="end">{box.kind}</text>',
    ]
    for row, note in enumerate(box.notes):
        parts.append(f'<text x="{PADDING}" y="{HEADER + 15 + LINE * row}" fill="{FAINT}">{_markup(note)}</text>')
    for output, (label, _) in enumerate(box.outputs):
        y = box.outlet(output)
        parts.append(f'<text x="{right:.0f}" y="{y + 3.5:.0f}" text-anchor="end">{_markup(label)}</text>')
        parts.append(f'<circle cx="{box.width:.0f}" cy="{y:.1f}" r="3" fill="{colour}"/>')
    return "".join(parts) + "</g>"


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def _markup(text: str) -> str:
    return html.escape("".join(letter if letter.isprintable() else "\ufffd" for letter in _short(text)))
