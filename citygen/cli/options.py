"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SOURCE_HELP = "A file of footprints, a folder or glob of them, or a PostGIS URL."
SourceArgument = Annotated[str, Argument(help=SOURCE_HELP)]
CityFolder = Annotated[Path, Argument(metavar="[DIR]", help="The build folder.", readable=False)]
LayerName = Annotated[
    str | None, Option("--layer", metavar="NAME", help="The layer. Default: the one that holds the buildings.")
]
Crs = Annotated[str | None, Option("--crs", metavar="CRS", help="The source's CRS, if its own is missing or wrong.")]
NewFile = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="Write it to a new file. Default: print it.")
]
