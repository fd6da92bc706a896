"""What a scan found. It is saved beside each spill, so that an unchanged chunk is not scanned again."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from citygen.dataset.files import write_whole
from citygen.digests import digest_file
from citygen.parallel.workers import Workers
from citygen.partition.spill import NO_ROWS, CellRows, CellTotals, find_repeats, write_spill
from citygen.partition.spread import LocationHistogram

IDS_PER_SHARE = 1_000_000  # that one task searches for repeats
EXCLUDED = ("excluded",)  # in `counts`: the features that the config's `exclude` leaves out
MISFITS = "misfits"  # in `counts`, with a layer: its features that are off the Earth, less those that are on it
EXCLUDED_ID = "excluded id"  # in `counts`, with each of `exclude.ids` that a feature has


@dataclass
class Partition:
    """The features that one query selected: spills on disk, and sums in memory. `add` gives the same in any order."""

    files: list[Path] = field(default_factory=list)  # the spills, and the saved sums beside them
    totals: CellTotals = field(default_factory=CellTotals.empty)
    spread: LocationHistogram = field(default_factory=LocationHistogram.empty)  # of the features that place the city
    counts: Counter[tuple[Any, ...]] = field(default_factory=Counter)  # of whatever the query wants to warn about

    @property
    def spills(self) -> list[Path]:
        return sorted(path for path in self.files if path.suffix == ".arrow")

    def add(self, other: "Partition") -> None:
        self.files += other.files
        self.totals = self.totals.merge(other.totals)
        self.spread = self.spread.merge(other.spread)
        self.counts.update(other.counts)

    def cells(self, workers: Workers) -> list[CellRows]:
        """A handle to each cell's rows, in key order."""
        spills, shares = self.spills, math.ceil(self.totals.features.sum() / IDS_PER_SHARE)
        repeated = defaultdict[int, set[int]](set)
        for keys, hashes in workers.map(find_repeats, [(spills, share, shares) for share in range(shares)]):
            for key, name in zip(keys.tolist(), hashes.tolist(), strict=True):
                repeated[key].add(name)
        totals = zip(*map(np.ndarray.tolist, self.totals), strict=True)
        return [CellRows(spills, sorted(repeated.get(key, ())), key, *sums) for key, *sums in totals if key >= 0]

    def rows_of(self, key: int) -> CellRows:
        """A handle to the rows with one key, which need not be a cell's."""
        at = np.flatnonzero(self.totals.keys == key)
        return CellRows(self.spills, (), *(column[at[0]].item() for column in self.totals)) if len(at) else NO_ROWS

    def save(self, path: Path, batches: list[pa.RecordBatch]) -> None:
        """Spill the rows, and save the sums at `path`. Besides those that `write_spill` needs, the batches have the
        columns `points` and `digest`, a hash of all that the row holds."""
        for rows in batches:
            keys, points, contents, ids = (rows[name].to_numpy() for name in ("key", "points", "digest", "id_hash"))
            self.totals = self.totals.merge(CellTotals(keys, np.ones_like(keys), points, contents, ids))
        if batches:
            self.files.append(path.with_suffix(".arrow"))
            write_spill(self.files[0], batches)
        content = {
            "files": {file.name: digest_file(file) for file in self.files},
            "totals": [column.tolist() for column in self.totals],
            "spread": [column.ravel().tolist() for column in self.spread],
            "counts": [[*key, count] for key, count in self.counts.items()],
        }
        write_whole(path, json.dumps(content).encode())
        self.files.append(path)

    @classmethod
    def load(cls, path: Path) -> "Partition | None":
        """What `save` wrote, or None unless the file and its spill are both whole."""
        try:
            content = json.loads(path.read_bytes())
            if any(digest_file(path.with_name(name)) != digest for name, digest in content["files"].items()):
                return None
            return cls(
                files=[*map(path.with_name, content["files"]), path],
                totals=CellTotals(*_arrays(content["totals"], CellTotals.empty())),
                spread=LocationHistogram(*_arrays(content["spread"], LocationHistogram.empty())),
                counts=Counter({tuple(key): count for *key, count in content["counts"]}),
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None


def _arrays(columns: list[list], like: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    pairs = zip(columns, like, strict=True)
    return [np.array(column, model.dtype).reshape(-1, *model.shape[1:]) for column, model in pairs]
