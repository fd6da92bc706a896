"""The files that an export wrote and what from, so that the next one redoes only what changed."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from citygen.pipeline.folder import read_record, whole_file, write_whole
from citygen.pipeline.report import Progress
from citygen.pipeline.workers import Workers


class Output(NamedTuple):
    path: str  # within the ledger's folder, with "/"
    inputs: str  # the digest of all that it depends on
    make: Callable[[], Iterable[Any]]  # its bytes, in buffers; must pickle, as a partial of a module's function does


@dataclass(frozen=True)
class Entry:
    inputs: str
    bytes: int
    modified: int


class Ledger:
    def __init__(self, folder: Path, name: str, workers: Workers, progress: Progress) -> None:
        """It keeps its record in `folder`, in a hidden file that `name` sets apart from other exports'."""
        self.folder, self.workers, self.progress = folder, workers, progress
        self.counts = Counter({"written": 0, "unchanged": 0, "removed": 0})
        self._record = folder / f".{name}.citygen"
        before: dict[str, Entry] = read_record(self._record, dict[str, Entry]) or {}
        self._entries = {path: entry for path, entry in before.items() if _is_inside(path)}
        self._wanted: set[str] = set()

    def is_current(self, path: str, inputs: str) -> bool:
        try:
            return self._entries.get(path) == _entry(self.folder / path, inputs)
        except OSError:
            return False

    def write(self, outputs: Sequence[Output]) -> None:
        """Each file appears whole or not at all. It may be called again, for files that depend on these."""
        self._wanted.update(one.path for one in outputs)
        due = [one for one in outputs if not self.is_current(one.path, one.inputs)]
        self.counts["unchanged"] += len(outputs) - len(due)
        for done, (path, entry) in enumerate(self.workers.map(partial(_make, self.folder), due), 1):
            self._entries[path] = entry
            self.counts["written"] += 1
            self.progress("Exporting", done, len(due))

    def remove_stale(self) -> None:
        """What an earlier export wrote and this one did not ask for, unless it was edited since."""
        for path in sorted(self._entries.keys() - self._wanted):
            if self.is_current(path, self._entries[path].inputs):
                (self.folder / path).unlink()
                self.counts["removed"] += 1
                with suppress(OSError):  # it is not empty
                    (self.folder / path).parent.rmdir()
            del self._entries[path]

    def save(self) -> None:
        if self._entries:
            write_whole(self._record, json.dumps({path: vars(one) for path, one in self._entries.items()}).encode())


def _is_inside(path: str) -> bool:
    return not (PurePosixPath(path).is_absolute() or ".." in path.split("/") or "\\" in path or ":" in path)


def _entry(file: Path, inputs: str) -> Entry:
    status = file.stat()
    return Entry(inputs, status.st_size, status.st_mtime_ns)


def _make(folder: Path, output: Output) -> tuple[str, Entry]:
    target = folder / output.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(target) as file:
        file.writelines(output.make())
    return output.path, _entry(target, output.inputs)
