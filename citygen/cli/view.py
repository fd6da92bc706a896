"""citygen view"""

from pathlib import Path
from typing import Annotated

from typer import Option

from citygen.cli.options import CityFolder
from citygen.cli.terminal import escape_controls


def view(
    folder: CityFolder = Path("city"),
    port: Annotated[int, Option(min=0, max=65535, help="The port on this machine. Default: a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Fly through a city in a browser. The page follows later builds."""
    import webbrowser
    from threading import Thread

    from citygen.view.routes import BuildRoutes
    from citygen.view.server import ViewServer

    with ViewServer(BuildRoutes(folder), port) as server:
        print(escape_controls(f"Showing {folder} at {server.url} (Ctrl+C stops)"), flush=True)
        if browser:  # a browser in the terminal would wait here for a page that is not yet served
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            return
