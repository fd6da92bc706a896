"""citygen terrain"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citygen.cli.build import print_report
from citygen.cli.terminal import progress_display


def terrain(
    settings: Annotated[
        str,
        Argument(metavar="PRESET|FILE", help="plains, hills, mountains, islands, canyon or caves, or a YAML file."),
    ],
    seed: Annotated[int | None, Option(metavar="N", help="Each number gives other land.")] = None,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The build folder.")] = Path("terrain"),
    forest: Annotated[bool, Option("--forest", help="Plant trees wherever the land suits them.")] = False,
) -> None:
    """Build terrain, with no footprints."""
    from citygen.config.loading import landscape_config
    from citygen.pipeline.report import BuildRequest
    from citygen.pipeline.run import run

    with progress_display() as progress:
        request = BuildRequest.of(None, landscape_config(settings, seed, forest), out, None, progress=progress)
        report = run(request)
    print_report(report, request, as_json=False)
