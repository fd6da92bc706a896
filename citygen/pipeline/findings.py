"""What a scan found. It is saved beside each spill, so that an unchanged chunk is not scanned again."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from citygen.dataset.files import write_whole
from citygen.digests import digest_file
from citygen.partition.spread import Spread
from citygen.pipeline.spill import Tally


@dataclass
class Findings:
    """`add` gives the same sum in any order."""

    files: list[Path] = field(default_factory=list)  # the spills, and the findings beside them
    tally: Tally = field(default_factory=Tally.empty)
    spread: Spread = field(default_factory=Spread.empty)
    tags: Counter[tuple[int, str]] = field(default_factory=Counter)  # features that have each, by object number
    misfits: Counter[str] = field(default_factory=Counter)  # by layer: features off the Earth, less those on it
    cut_tags: int = 0
    excluded: int = 0
    excluded_ids: set[str] = field(default_factory=set)

    @property
    def spills(self) -> list[Path]:
        return sorted(path for path in self.files if path.suffix == ".arrow")

    def add(self, other: "Findings") -> None:
        self.files += other.files
        self.tally = self.tally.merge(other.tally)
        self.spread = self.spread.merge(other.spread)
        self.tags.update(other.tags)
        self.misfits.update(other.misfits)
        self.cut_tags += other.cut_tags
        self.excluded += other.excluded
        self.excluded_ids |= other.excluded_ids

    def save(self, path: Path) -> None:
        content = {
            "files": {file.name: digest_file(file) for file in self.files},
            "tally": [column.tolist() for column in self.tally],
            "spread": [column.ravel().tolist() for column in self.spread],
            "tags": [[*key, count] for key, count in self.tags.items()],
            "misfits": self.misfits,
            "cut_tags": self.cut_tags,
            "excluded": self.excluded,
            "excluded_ids": sorted(self.excluded_ids),
        }
        write_whole(path, json.dumps(content).encode())
        self.files.append(path)

    @classmethod
    def load(cls, path: Path) -> "Findings | None":
        """None unless the file and its spill are both whole."""
        try:
            content = json.loads(path.read_bytes())
            if any(digest_file(path.with_name(name)) != digest for name, digest in content["files"].items()):
                return None
            return cls(
                files=[*map(path.with_name, content["files"]), path],
                tally=Tally(*_arrays(content["tally"], Tally.empty())),
                spread=Spread(*_arrays(content["spread"], Spread.empty())),
                tags=Counter({(number, tag): count for number, tag, count in content["tags"]}),
                misfits=Counter(content["misfits"]),
                cut_tags=content["cut_tags"],
                excluded=content["excluded"],
                excluded_ids=set(content["excluded_ids"]),
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None


def _arrays(columns: list[list], like: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    pairs = zip(columns, like, strict=True)
    return [np.array(column, model.dtype).reshape(-1, *model.shape[1:]) for column, model in pairs]
