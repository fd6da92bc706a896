"""citygen init"""

from citygen.cli.options import Crs, LayerName, NewFile, SourceArgument
from citygen.cli.terminal import print_message, print_or_save


def init(source: SourceArgument, out: NewFile = None, layer: LayerName = None, crs: Crs = None) -> None:
    """Draft a config from a source, with its guesses marked."""
    from citygen.inspection.draft import draft_config
    from citygen.inspection.source import inspect_source

    inspection = inspect_source(source, layer, crs, scenery=True)
    draft = draft_config(inspection, crs_given=bool(crs)).encode()
    for note in (*inspection.notes, *(inspection.judgement.doubts if inspection.judgement else [])):
        print_message("note", note)
    print_or_save(draft, out, "Check the lines marked GUESS, then give it to `citygen build`.")
