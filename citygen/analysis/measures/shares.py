"""What each row keeps of its measures, where the parts of a building overlap or a hill rises into it."""

import numpy as np
import shapely

from citygen.analysis.measures.masses import Masses
from citygen.analysis.measures.probes import Probes, probes_of
from citygen.arrays import Bools, Floats, Ints, Shapes


def kept_shares(masses: Masses, rows: Ints) -> Floats:
    """(3, all rows) The share of its footprint, floors and volume that each row keeps. It is 1 except for `rows`.

    Shared space goes to the row that starts lowest, and of those to the tallest. Shared footprint goes to the outline.
    """
    count, blocks = len(masses.root), masses.blocks
    if not len(rows):
        return np.ones((3, count))
    probes = probes_of(masses, rows)
    probe, row = _covering(masses, rows, probes)

    def share(kept: Floats | Bools, whole: Floats | int) -> Floats:
        own, total = (np.bincount(row, probes.area[probe] * values, count) for values in (kept, whole))
        return np.divide(own, total, out=np.ones(count), where=total > 0)

    is_outline = row == masses.root[row]
    is_first = np.diff(probe, prepend=-1) > 0
    footprint = share(is_outline | (is_first & ~np.isin(probe, probe[is_outline])), 1)

    is_built = _contain(blocks.outlines.to_shapely(), row, probes, probe)
    probe, row = probe[is_built], row[is_built]
    x, y, eave, floors = probes.x[probe], probes.y[probe], blocks.eave[row], masses.floors[row]
    start = masses.start[row]
    floored = _highest_before(np.where(floors > 0, eave, -np.inf), probe)
    lost = np.rint(floors * np.clip((floored - start) / np.maximum(eave - start, 1e-9), 0, 1))  # whole floors

    top = masses.top(row, x, y)
    free = np.maximum(masses.underside(row, x, y), _highest_before(top, probe))
    return np.array(
        [footprint, share(floors - lost, floors), share(np.maximum(top - free, 0), top - blocks.bottom[row])]
    )


def _covering(masses: Masses, rows: Ints, probes: Probes) -> tuple[Ints, Ints]:
    """Each probe with each row of its building whose footprint holds it, by probe and then in order of precedence."""
    shapes, blocks = masses.footprints.to_shapely(), masses.blocks
    probe, row = shapely.STRtree(shapes[rows]).query(shapely.points(probes.x, probes.y))
    probe, row = np.array([probe, rows[row]])[:, probes.root[probe] == masses.root[rows[row]]]
    probe, row = np.array([probe, row])[:, _contain(shapes, row, probes, probe)]
    order = np.lexsort([row, -blocks.eave[row], masses.start[row], probe])
    return probe[order], row[order]


def _contain(shapes: Shapes, row: Ints, probes: Probes, probe: Ints) -> Bools:
    shapely.prepare(shapes[np.unique(row)])
    return shapely.contains_xy(shapes[row], probes.x[probe], probes.y[probe])


def _highest_before(values: Floats, group: Ints) -> Floats:
    """The greatest of the earlier values in each one's group, or -inf. `group` ascends.

    [3, 1, 5, 2], [0, 0, 0, 1] -> [-inf, 3, 3, -inf]
    """
    levels, rank = np.unique(values, return_inverse=True)
    before = np.append(-1, np.maximum.accumulate(group * len(levels) + rank))[:-1] - group * len(levels)
    return np.where(before >= 0, levels[before.clip(0)], -np.inf)
