"""citygen init"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from citygen.cli.options import Crs, LayerName, Source
from citygen.cli.terminal import harmless
from citygen.errors import InputError


def init(
    source: Source,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write it to a new file. Default: print it.")
    ] = None,
    layer: LayerName = None,
    crs: Crs = None,
) -> None:
    """Draft a config from a source, with its guesses marked."""
    from citygen.inspection.draft import draft_config
    from citygen.inspection.source import inspect_source

    draft = draft_config(inspect_source(source, layer, crs), crs_given=bool(crs)).encode()
    if not out:
        sys.stdout.buffer.write(draft)  # as UTF-8, whatever the terminal's encoding, since it is bound for a file
        return
    try:
        with out.open("xb") as file:
            file.write(draft)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}. Name a new file with -o.") from None
    print(harmless(f"Wrote {out}. Check the lines marked GUESS, then give it to `citygen build`."))
