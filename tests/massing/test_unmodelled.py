"""A building whose ruleset makes too many scopes loses it, without a change to the result of massing."""

from helpers import box, frame
from rulesets import RED, modelled

from citygen.themes.buildings.massing import facades

# Squares of 0.1 m: 4 * 10 * 10 on a cube of 1 m, and 4 * 500 * 500 on one of 50 m, where the limit is 100,000.
GRID = {"repeat": {"axis": "x", "max": 0.1, "each": {"repeat": {"axis": "z", "max": 0.1, "each": RED}}}}


def test_meshing_returns_the_unmodelled_and_leaves_their_rulesets(monkeypatch):
    run_rules, calls = facades.run_rules, []

    def recording(buildings, *rest):
        calls.append((buildings, run_rules(buildings, *rest)))
        return calls[-1][1]

    monkeypatch.setattr(facades, "run_rules", recording)
    modelled(GRID, frame([box(1, 1), box(50, 50, x=200)], height=[1, 50]))

    ((buildings, output),) = calls
    assert output.unmodelled.tolist() == [False, True]
    assert buildings.without_rulesets(output.unmodelled).ruleset.tolist() == [0, -1]
    assert buildings.ruleset.tolist() == [0, 0]
