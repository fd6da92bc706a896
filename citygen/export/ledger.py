"""A record of an export's files and their inputs, so that the next export writes only what changed."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from citygen.config.models import fold
from citygen.dataset.files import read_record, whole_file, write_whole
from citygen.digests import digest_buffers, digest_file, digest_values
from citygen.errors import InputError
from citygen.parallel.workers import Progress, Workers


class OutputFile(NamedTuple):
    """A file that an export wants, and how to make it."""

    path: str  # within the ledger's folder, with "/"
    inputs: str  # the digest of all that it depends on
    make: Callable[[], Iterable[Any]]  # its bytes, in buffers; must pickle, as a partial of a module's function does


def text_output(path: str, text: str) -> OutputFile:
    return OutputFile(path, digest_values(text), partial(list, [text.encode()]))


@dataclass(frozen=True)
class LedgerEntry:
    """A written file: the digest of its inputs, its size, and its modification time in nanoseconds."""

    inputs: str
    bytes: int
    modified: int


PENDING = LedgerEntry("", 0, 0)  # noted before a file is written, so that it is known as ours even after a kill
PARTIAL = "[0-9a-f]" * 32 + ".partial"  # as `whole_file` names them


class Ledger:
    """Writes an export's files, skips the current ones, and never overwrites a file that it did not write."""

    def __init__(self, folder: Path, named: str | None, workers: Workers, progress: Progress) -> None:
        """`named` is the file in `folder` that the user asked for, if any. It may replace whatever is there."""
        self.folder, self.workers, self.progress = folder, workers, progress
        self.counts = Counter({"written": 0, "unchanged": 0, "removed": 0})
        self._record = folder / f".{named or 'export'}.citygen"
        self._named = named
        before: dict[str, LedgerEntry] = read_record(self._record, dict[str, LedgerEntry]) or {}
        self._entries = {path: entry for path, entry in before.items() if _is_inside(path)}
        self._wanted: set[str] = set()
        for parent in {(folder / path).parent for path, entry in self._entries.items() if entry == PENDING}:
            for leftover in parent.glob(PARTIAL):
                leftover.unlink()

    def is_current(self, path: str, inputs: str) -> bool:
        """Whether the file was made from these inputs, and has not been touched since."""
        try:
            return self._entries.get(path) == _entry(self.folder / path, inputs)
        except OSError:
            return False

    def write(self, outputs: Sequence[OutputFile]) -> None:
        """Write the outputs that are not current, each atomically. Call it again for files that depend on these."""
        self._wanted.update(one.path for one in outputs)
        due = [one for one in outputs if not self.is_current(one.path, one.inputs)]
        self.counts["unchanged"] += len(outputs) - len(due)
        if due:
            self._refuse_to_overwrite(due)
            self._entries |= dict.fromkeys((one.path for one in due), PENDING)
            self.folder.mkdir(parents=True, exist_ok=True)
            self._save()
        for done, (path, entry) in enumerate(self.workers.map(partial(_make, self.folder), due), 1):
            self._entries[path] = entry
            self.counts["written"] += 1
            self.progress("Exporting", done, len(due))

    def claim(self, path: str) -> None:
        """Fail early if another program's file is at a path that will be written last."""
        if self._foreign([path]):
            raise _in_the_way(self.folder / path)

    def _foreign(self, paths: Iterable[str]) -> set[str]:
        ours = {fold(path) for path in (*self._entries, self._named or "")}
        return {path for path in paths if fold(path) not in ours and os.path.lexists(self.folder / path)}

    def _refuse_to_overwrite(self, outputs: list[OutputFile]) -> None:
        foreign = self._foreign(one.path for one in outputs)
        for one in (one for one in outputs if one.path in foreign):
            file = self.folder / one.path
            if not file.is_file() or digest_file(file) != digest_buffers(one.make())[1]:
                raise _in_the_way(file)

    def remove_stale(self) -> None:
        """Remove the files of earlier exports that this export did not ask for, unless they were edited."""
        for path in sorted(self._entries.keys() - self._wanted):
            entry, file = self._entries[path], self.folder / path
            if file.is_file() and (entry == PENDING or self.is_current(path, entry.inputs)):
                file.unlink()
                self.counts["removed"] += 1
                with suppress(OSError):  # it is not empty
                    for parent in PurePosixPath(path).parents[:-1]:
                        (self.folder / parent).rmdir()

    def close(self) -> None:
        """Leave a record of the files that are there."""
        self._entries = {path: one for path, one in self._entries.items() if os.path.isfile(self.folder / path)}  # noqa: PTH113
        with suppress(OSError):  # without it, the next export only does more
            if self._entries:
                self._save()
            else:
                self._record.unlink()

    def _save(self) -> None:
        write_whole(self._record, json.dumps({path: vars(one) for path, one in self._entries.items()}).encode())


def _in_the_way(file: Path) -> InputError:
    return InputError(f"{file}: is in the way, and this export did not write it. Move it, or use another -o.")


def _is_inside(path: str) -> bool:
    return not (PurePosixPath(path).is_absolute() or ".." in path.split("/") or "\\" in path or ":" in path)


def _entry(file: Path, inputs: str) -> LedgerEntry:
    status = file.stat()
    return LedgerEntry(inputs, status.st_size, status.st_mtime_ns)


def _make(folder: Path, output: OutputFile) -> tuple[str, LedgerEntry]:
    target = folder / output.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(target) as file:
        file.writelines(output.make())
    return output.path, _entry(target, output.inputs)
