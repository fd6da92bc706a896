"""Clear errors for an export that runs out of space or memory, or may not write."""

import errno
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from citygen.errors import CitygenError, InputError

FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG)
MORE_SPACE = "Free some space and export again, or use another -o."
ADVICE = {
    errno.ENOSPC: MORE_SPACE,
    errno.EDQUOT: MORE_SPACE,
    errno.EFBIG: "Raise the limit on a file's size, use another disk, or choose less with --area or --only.",
}
# How libraries say that they got no memory, when they raise no MemoryError: C++, the loader, and starting a thread.
NO_MEMORY = (
    "bad_alloc",
    "out of memory",
    "cannot allocate memory",
    "failed to map segment",
    "cannot map zero-fill pages",
    "can't start new thread",
    "failed to launch worker thread",
)


@contextmanager
def explained(folder: Path, target: Path) -> Iterator[None]:
    """Turn the machine's failures, while the build in `folder` is exported to `target`, into CitygenErrors."""
    try:
        yield
    except Exception as error:
        if _is_out_of_memory(error):
            raise CitygenError(
                f"{target}: out of memory. Choose less with --area or --only, or build with a smaller split_length."
            ) from error
        if isinstance(error, OSError):
            raise _file_error(error, folder, target) from error
        raise


def library_error(said: str, failure: str) -> OSError:
    """The system's error that a library quotes in its own message, `said`. Failing that, a guess after `failure`."""
    quoted = [code for code in (*ADVICE, *FORBIDDEN, errno.ENOMEM) if os.strerror(code) in said]
    if quoted:
        return OSError(quoted[0], os.strerror(quoted[0]))
    return OSError(errno.ENOSPC, f"{failure}, probably because the disk is full")


def need_address_space(gigabytes: float, what: str) -> None:
    """Raise unless the process may reserve this much more, as the library `what` does. It would crash otherwise."""
    if sys.platform != "win32":
        try:
            mmap.mmap(-1, int(gigabytes * 2**30), flags=mmap.MAP_PRIVATE, prot=0).close()
        except OSError:
            raise CitygenError(
                f"out of memory: {what} needs {gigabytes} GB of address space. Raise the limit (ulimit -v)."
            ) from None


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Whether memory is the cause of this error, even if a reader took it for a damaged file."""
    if error is None or (isinstance(error, CitygenError) and "out of memory" in str(error)):  # already explained
        return False
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    is_worded = not isinstance(error, CitygenError) and any(words in str(error).lower() for words in NO_MEMORY)
    return is_worded or _is_out_of_memory(error.__context__)


def _file_error(error: OSError, folder: Path, target: Path) -> CitygenError:
    from citygen.dataset.glb_reader import damaged

    path, reason = Path(error.filename2 or error.filename or target), error.strerror or error
    if Path(os.path.realpath(path)).is_relative_to(folder.resolve() / "textures"):
        return damaged(path)
    if error.errno in FORBIDDEN:
        return InputError(f"{target}: cannot be written: {reason}. Name another place with -o.")
    is_working_file = any(part.startswith(".citygen-") for part in path.parts)
    advice = ADVICE.get(error.errno or 0, "Mend that and export again.")
    return CitygenError(f"{target if is_working_file else path}: {reason}. {advice}")
