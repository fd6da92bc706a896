"""Rules that pass each scope to an output without dividing it."""

import numpy as np

from citygen.facades.occlusion import BLOCKED, CLEAR, PARTIAL
from citygen.facades.rules.dividing import Outputs
from citygen.facades.schema import Occlusion, Random, Size
from citygen.facades.scopes import EPSILON, RuleContext, Scopes
from citygen.hashing import uniform

DEFAULT = "default"


def occlusion(rule: Occlusion, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    states = context.occlusion(scopes)
    for name, state in (("clear", CLEAR), ("partial", PARTIAL), ("blocked", BLOCKED)):
        yield name, scopes.take(states == state)


def random(rule: Random, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    seeds = context.seeds(rule.per, scopes, salt)
    counts = context.count_scopes(scopes, rule.min + np.floor(uniform(seeds, 0) * (rule._most - rule.min + 1)))
    ranks = np.argsort(np.argsort([uniform(seeds, 1 + number) for number in range(len(rule.of))], axis=0), axis=0)
    for number, rank in enumerate(ranks):
        yield f"of.{number}", scopes.take(rank < counts)


def size(rule: Size, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    whole = context.frames.width if rule.axis == "x" else context.frames.height
    extent = whole[scopes.frame] if rule.of == "wall" else scopes.extent(rule.axis)
    is_less = extent < context.length(rule.limit, scopes) - EPSILON
    yield "less", scopes.take(is_less)
    yield "greater_or_equal", scopes.take(~is_less)


def variation(rule: dict[str, object], scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """Routes by the first of the wall's names, in order of priority, that the rule lists; else to "default"."""
    default = next((name for name in rule if name.casefold() == DEFAULT), DEFAULT)
    outputs = [*(name for name in rule if name != default), default]
    numbers = {name.casefold(): number for number, name in enumerate(outputs[:-1])}
    output_of_name = np.array([numbers.get(name.casefold(), -1) for name in context.vocabulary])
    listed = output_of_name[context.frames.names[scopes.frame]]
    chosen = listed[np.arange(len(listed)), np.argmax(listed >= 0, axis=1)] % len(outputs)
    for number, name in enumerate(outputs):
        yield name, scopes.take(chosen == number)


def ruleset(rule: str, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    yield "walls", scopes
