"""JSON whose long lists wait on the disk, so that a document of any size takes the memory of one tile."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

from pydantic_core import to_json

from citygen.export.scratch import replayed


class SpooledList:
    """A JSON array that `flush` moves to a file. Items keep their indices, and can be read until then."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self._recent: list[Any] = []
        self._flushed = 0

    def __len__(self) -> int:
        return self._flushed + len(self._recent)

    def __getitem__(self, index: int) -> Any:
        return self._recent[index - self._flushed if index >= 0 else index]

    def __setitem__(self, index: int, item: Any) -> None:
        self._recent[index - self._flushed] = item

    def __iadd__(self, items: Iterable[Any]) -> "SpooledList":
        self._recent += items
        return self

    def append(self, item: Any) -> None:
        self._recent.append(item)

    def flush(self) -> None:
        _add_members(self.file, self._recent)
        self._flushed, self._recent = len(self), []


class SpooledDict:
    """A JSON object whose members go straight to a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def __setitem__(self, key: str, value: Any) -> None:
        _add_members(self.file, {key: value})


def _add_members(file: IO[bytes], members: list[Any] | dict[str, Any]) -> None:
    if members:
        file.write(b"," * (file.tell() > 0) + to_json(members)[1:-1])


def json_chunks(value: Any) -> Iterator[bytes]:
    """The JSON of a value that may hold spooled lists and dicts, in pieces. Add nothing to those afterwards."""
    if isinstance(value, SpooledList):
        value.flush()
    if not isinstance(value, list | dict | SpooledList | SpooledDict):
        yield to_json(value)
        return
    is_list = isinstance(value, list | SpooledList)
    yield b"[" if is_list else b"{"
    if isinstance(value, list | dict):
        for number, member in enumerate(value):
            yield b"," * (number > 0) + (b"" if is_list else to_json(member) + b":")
            yield from json_chunks(member if is_list else value[member])
    else:
        yield from replayed(value.file)
    yield b"]" if is_list else b"}"
