"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

Source = Annotated[str, Argument(help="A file of footprints, a folder or glob of them, or a PostGIS URL.")]
LayerName = Annotated[
    str | None, Option("--layer", metavar="NAME", help="The layer. Default: the one that holds the buildings.")
]
Crs = Annotated[str | None, Option("--crs", metavar="CRS", help="The source's CRS, if its own is missing or wrong.")]
