"""citygen init"""

from citygen.cli.options import Crs, LayerName, NewFile, SourceArgument
from citygen.cli.terminal import print_or_save


def init(source: SourceArgument, out: NewFile = None, layer: LayerName = None, crs: Crs = None) -> None:
    """Draft a config from a source, with its guesses marked."""
    from citygen.inspection.draft import draft_config
    from citygen.inspection.source import inspect_source

    draft = draft_config(inspect_source(source, layer, crs), crs_given=bool(crs)).encode()
    print_or_save(draft, out, "Check the lines marked GUESS, then give it to `citygen build`.")
