"""The viewer's script, and the HTML page that holds it."""

import html
from pathlib import Path

from citygen.errors import CitygenError

BUNDLE = Path(__file__).with_name("static") / "viewer.js"
FAILURE = BUNDLE.with_name("failure.txt")  # what the build hook leaves when it cannot bundle


def viewer_script() -> str:
    """The bundled JavaScript, or an error that says why the installation has none."""
    if not BUNDLE.is_file():
        reason = f" ({FAILURE.read_text('utf-8').strip()})" if FAILURE.is_file() else ""
        raise CitygenError(
            f"citygen was installed without its viewer, which could not be bundled{reason}. "
            "Bundling needs Node and an npm registry, for three.js and esbuild. Install citygen again where those "
            "can be reached, with --force-reinstall --no-cache-dir, or install a wheel that was built there."
        )
    return BUNDLE.read_text("utf-8")


def html_page(title: str, scripts: str, **data: str) -> str:
    """A page for the viewer to fill. `data` becomes `data-` attributes, which index.js reads; `scripts` is HTML."""
    attributes = " ".join(f'data-{name}="{html.escape(value)}"' for name, value in data.items())
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{html.escape(title)} - citygen</title><link rel="icon" href="data:,">\n'
        f'<body><div {attributes} style="position: fixed; inset: 0"></div>\n{scripts}\n</body></html>\n'
    )
