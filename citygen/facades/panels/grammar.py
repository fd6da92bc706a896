"""The order of panels, in one line: `{0 2 1 2 0}+ | 5 5 | {3}+ [0: 1 > 4 0 > 3]`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from citygen.errors import InputError

SIDES = ("front", "left", "back", "right")
TOKEN = re.compile(r"[0-9]+|\S")
LONGEST = 2000  # characters
LARGEST = 9  # digits


class GrammarItem(NamedTuple):
    """A fixed panel, or a group that repeats."""

    panels: tuple[int, ...]
    repeats: bool


@dataclass(frozen=True)
class Grammar:
    """A parsed grammar. Panels are indices into the file's layouts."""

    sides: tuple[tuple[GrammarItem, ...], ...]  # all four
    replacements: dict[int, dict[int, int]]  # by floor, from the old panel to the new

    def side(self, number: int, floor: int | None = None) -> list[GrammarItem]:
        """A side's items with one floor's replacements applied, or with none if `floor` is None."""
        swaps = {} if floor is None else self.replacements.get(floor, {})
        return [item._replace(panels=tuple(swaps.get(one, one) for one in item.panels)) for item in self.sides[number]]


def parse(text: str, layouts: int, where: str = "grammar") -> Grammar:
    """Parses a grammar for a file with `layouts` layouts. An error points at the column."""
    return _Parser(text, layouts, where).grammar()


class _Parser:
    def __init__(self, text: str, layouts: int, where: str) -> None:
        self.text, self.layouts, self.where = text, layouts, where
        if len(text) > LONGEST:
            raise InputError(f"{where}: is over {LONGEST:,} characters long. Write repeats as {{0 1}}+.")
        self.tokens = [*((match[0], match.start()) for match in TOKEN.finditer(text)), ("", len(text.rstrip()))]
        self.at = 0

    @property
    def token(self) -> str:
        return self.tokens[self.at][0]

    def grammar(self) -> Grammar:
        sides, replacements = [self.side()], dict[int, dict[int, int]]()
        while self.token == "|":
            if len(sides) == len(SIDES):
                raise self.fault("a fifth side. There are four: front | left | back | right")
            self.at += 1
            sides.append(self.side())
        while self.take("["):
            floor = self.number("a floor, counted from 0")
            if floor in replacements:
                raise self.fault(f"floor {floor} has a block already. Put its replacements in one", -1)
            self.expect(":", '":" after the floor')
            replacements[floor] = self.block()
        if self.token:
            raise self.fault(
                f'expected {"another [floor: ...] block" if replacements else "a panel, {, | or ["}, not "{self.token}"'
            )
        if not sides[0]:
            raise self.fault("the front has no panel. Start with a layout's number, such as 0", -self.at)
        sides += [()] * (len(SIDES) - len(sides))
        all_sides = tuple(side or sides[(number + 2) % 4] or sides[0] for number, side in enumerate(sides))
        return Grammar(all_sides, replacements)

    def side(self) -> tuple[GrammarItem, ...]:
        items = []
        while self.is_number or self.token == "{":
            if not self.take("{"):
                items.append(GrammarItem((self.panel(),), False))
                continue
            panels = [self.panel()]
            while self.is_number:
                panels.append(self.panel())
            self.expect("}", 'a panel or "}+". Groups do not nest')
            self.expect("+", '"+" after the group')
            items.append(GrammarItem(tuple(panels), True))
        return tuple(items)

    def block(self) -> dict[int, int]:
        swaps: dict[int, int] = {}
        while not (swaps and self.take("]")):
            if swaps and not self.is_number:
                raise self.fault('expected another replacement, or "]"')
            if (old := self.panel()) in swaps:
                raise self.fault(f"panel {old} is replaced twice. Keep one", -1)
            self.expect(">", '">" and the panel that replaces it')
            swaps[old] = self.panel()
        return swaps

    @property
    def is_number(self) -> bool:
        return self.token.isascii() and self.token.isdigit()

    def panel(self) -> int:
        if (index := self.number("a layout's number")) >= self.layouts:
            raise self.fault(
                f"there is no layout {self.tokens[self.at - 1][0][:20]}. They count from 0 to {self.layouts - 1}", -1
            )
        return index

    def number(self, what: str) -> int:
        if not self.is_number:
            raise self.fault(f"expected {what}")
        self.at += 1
        return int(self.tokens[self.at - 1][0].lstrip("0")[:LARGEST] or 0)

    def take(self, token: str) -> bool:
        is_there = self.token == token
        self.at += is_there
        return is_there

    def expect(self, token: str, what: str) -> None:
        if not self.take(token):
            raise self.fault(f"expected {what}")

    def fault(self, message: str, shift: int = 0) -> InputError:
        column = self.tokens[self.at + shift][1]
        line = "".join(letter if letter.isprintable() else " " for letter in self.text)
        return InputError(f"{self.where}: column {column + 1}: {message}.\n  {line}\n  {' ' * column}^")
