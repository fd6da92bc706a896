"""For libraries and programs that write only to a file of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from citygen.digests import BLOCK


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A folder on the export's own disk, since the system's temporary one may be small."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".citygen-", dir=path.parent) as folder:
        yield Path(folder)


def blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            yield block
