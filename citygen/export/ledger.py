"""A record of an export's files and their inputs, so that the next export writes only what changed."""

import json
import os
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from citygen.config.models import fold
from citygen.dataset.files import WRITE_BUFFER, read_record, write_file
from citygen.digests import digest_buffers, digest_file, digest_values
from citygen.errors import InputError
from citygen.export.scratch import working_prefix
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
UNOWNED_PARTIAL = "[0-9a-f]" * 32 + ".partial"  # a working file, as earlier releases named them


def record_path(folder: Path, named: str | None) -> Path:
    """Where the export to `folder`, or to the file `named` in it, keeps its record."""
    return folder / f".{named or 'export'}.citygen"


class Ledger:
    """Writes an export's files, skips the current ones, and never overwrites a file that it did not write.

    Each file is written under a hidden name beside its place. In a first export it moves there at once, so a stopped
    export keeps its work. Over an earlier export, all files wait for `commit`, so a failure leaves that export whole.
    """

    def __init__(
        self, folder: Path, named: str | None, workers: Workers, progress: Progress, *, replaces: bool = False
    ) -> None:
        """`named` is the file in `folder` that the user asked for, if any. It may replace whatever is there.

        `replaces` says that an earlier export is there. The caller holds the export's lock.
        """
        self.folder, self.workers, self.progress = folder, workers, progress
        self.counts = Counter({"written": 0, "unchanged": 0, "removed": 0})
        self._record = record_path(folder, named)
        self._named, self._replaces = named, replaces
        before: dict[str, LedgerEntry] = read_record(self._record, dict[str, LedgerEntry]) or {}
        self._entries = {path: entry for path, entry in before.items() if _is_inside(path)}
        self._wanted: set[str] = set()
        self._staged: dict[str, LedgerEntry] = {}  # written, and waiting for the commit
        self._prefix = working_prefix(self._record) + uuid.uuid4().hex[:8]  # a killed export's worker may still write
        self._remove_working_files()
        for parent in {(folder / path).parent for path, entry in self._entries.items() if entry == PENDING}:
            for leftover in parent.glob(UNOWNED_PARTIAL):
                leftover.unlink()

    def spare_named(self) -> None:
        """Treat the named file like any other: replace it only if an earlier export wrote it."""
        self._named = None

    def location(self, path: str) -> Path:
        """Where to read a file that `write` was given, until the commit."""
        return _working_file(self.folder, self._prefix, path) if path in self._staged else self.folder / path

    def is_current(self, path: str, inputs: str) -> bool:
        """Whether the file was made from these inputs, and has not been touched since."""
        try:
            return self._entries.get(path) == _entry(self.folder / path, inputs)
        except OSError:
            return False

    def write(self, outputs: Sequence[OutputFile]) -> None:
        """Write the outputs that are not current. Call it again for files that depend on these."""
        self._wanted.update(one.path for one in outputs)
        due = [one for one in outputs if not self.is_current(one.path, one.inputs)]
        self.counts["unchanged"] += len(outputs) - len(due)
        if due:
            self._refuse_to_overwrite(due)
            earlier = {*self._entries, self._named} if self._replaces else set()  # these stay valid until the commit
            self._note_pending(one.path for one in due if one.path not in earlier)
        for done, (path, entry) in enumerate(self.workers.map(partial(_make, self.folder, self._prefix), due), 1):
            self._staged[path] = entry
            if not self._replaces:
                self._move(path)
            self.counts["written"] += 1
            self.progress("Exporting", done, len(due))

    def claim(self, path: str) -> None:
        """Fail early if another program's file is at a path that will be written last."""
        if self._foreign([path]):
            raise _in_the_way(self.folder / path)

    def _foreign(self, paths: Iterable[str]) -> set[str]:
        ours = {fold(path) for path in (*self._entries, self._named or "")}
        files = {path: self.folder / path for path in paths}
        return {
            path for path, file in files.items() if (fold(path) not in ours and os.path.lexists(file)) or file.is_dir()
        }

    def _refuse_to_overwrite(self, outputs: list[OutputFile]) -> None:
        foreign = self._foreign(one.path for one in outputs)
        for one in (one for one in outputs if one.path in foreign):
            file = self.folder / one.path
            if not file.is_file() or digest_file(file) != digest_buffers(one.make())[1]:
                raise _in_the_way(file)

    def commit(self) -> None:
        """Put the waiting files in place, in the order of their writing, and remove those no longer wanted."""
        if self._staged:
            self._note_pending(self._staged)
        for path in list(self._staged):
            self._move(path)
        self._remove_stale()

    def _move(self, path: str) -> None:
        self.location(path).replace(self.folder / path)
        self._entries[path] = self._staged.pop(path)

    def _remove_stale(self) -> None:
        """Remove the files of earlier exports that this export did not ask for, unless they were edited."""
        for path in sorted(self._entries.keys() - self._wanted):
            entry, file = self._entries[path], self.folder / path
            if file.is_file() and (entry == PENDING or self.is_current(path, entry.inputs)):
                file.unlink()
                self.counts["removed"] += 1

    def close(self) -> None:
        """Remove what was not committed and the folders left empty, and leave a record of the files that are there."""
        self._remove_working_files()
        gone = {path for path in self._entries if not os.path.isfile(self.folder / path)}  # noqa: PTH113
        self._entries = {path: one for path, one in self._entries.items() if path not in gone}
        for parent in sorted({above for path in gone for above in PurePosixPath(path).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it is not empty
                (self.folder / parent).rmdir()
        with suppress(OSError):  # without it, the next export only does more
            if self._entries:
                self._save(self._entries)
            else:
                self._record.unlink()

    def _note_pending(self, paths: Iterable[str]) -> None:
        entries = self._entries | dict.fromkeys(paths, PENDING)
        self._save(entries)
        self._entries = entries

    def _save(self, entries: dict[str, LedgerEntry]) -> None:
        file = _working_file(self.folder, self._prefix, self._record.name)
        try:
            write_file(file, [json.dumps({path: vars(one) for path, one in entries.items()}).encode()])
            file.replace(self._record)
        finally:
            file.unlink(missing_ok=True)

    def _remove_working_files(self) -> None:
        for parent in {"", *(path.rpartition("/")[0] for path in self._entries)}:
            for file in (self.folder / parent).glob(f"{working_prefix(self._record)}*.partial"):
                file.unlink(missing_ok=True)


def _in_the_way(file: Path) -> InputError:
    return InputError(f"{file}: is in the way, and this export did not write it. Move it, or use another -o.")


def _is_inside(path: str) -> bool:
    return not (PurePosixPath(path).is_absolute() or ".." in path.split("/") or "\\" in path or ":" in path)


def _entry(file: Path, inputs: str) -> LedgerEntry:
    status = file.stat()
    return LedgerEntry(inputs, status.st_size, status.st_mtime_ns)


def _working_file(folder: Path, prefix: str, path: str) -> Path:
    return (folder / path).with_name(f"{prefix}{digest_values(path)}.partial")


def _make(folder: Path, prefix: str, output: OutputFile) -> tuple[str, LedgerEntry]:
    file = _working_file(folder, prefix, output.path)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb", buffering=WRITE_BUFFER) as opened:
        buffers = output.make()
        try:
            opened.writelines(buffers)
        finally:
            if isinstance(buffers, Generator):  # on a full disk its own files fail to close, which Python would print
                buffers.close()
    return output.path, _entry(file, output.inputs)
