"""citygen stats"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from citygen.analysis.text import shares_text, size_text
from citygen.cli.options import CityFolder
from citygen.cli.terminal import escape_controls
from citygen.errors import plural

ROWS_SHOWN = 20
BAR = 10  # characters for the costliest row


class RowGrouping(StrEnum):
    OBJECT = "object"
    TILE = "tile"
    MATERIAL = "material"
    BUILDING = "building"


class CostColumn(StrEnum):
    TRIANGLES = "triangles"
    DRAW_CALLS = "draw_calls"
    INSTANCES = "instances"
    BYTES = "bytes"
    TEXTURE_BYTES = "texture_bytes"


def stats(
    folder: CityFolder = Path("city"),
    by: Annotated[RowGrouping, Option(help="What each row stands for.")] = RowGrouping.OBJECT,
    sort: Annotated[CostColumn, Option(help="The column whose costliest rows come first.")] = CostColumn.TRIANGLES,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help=f"Only N rows. Default: {ROWS_SHOWN} here, all in JSON and CSV.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the rows and the total as one JSON object.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the rows to a CSV file.")] = None,
) -> None:
    """Show where a city's triangles, draw calls and bytes go."""
    from citygen.analysis.costs import LOW, measure
    from citygen.analysis.spreadsheet import write_csv
    from citygen.api import open as open_city
    from citygen.dataset.manifest import count_heights

    city = open_city(folder)
    rows, total = measure(city.path, city._report.manifest, by.value, sort.value)
    chosen, heights = rows.slice(0, top), count_heights(city._report.manifest.tables)
    if csv:
        write_csv(chosen, csv)
    if as_json:
        figures = {"by": by.value, "count": len(rows), "total": total, "heights": heights}
        print(json.dumps(figures | {"rows": chosen.to_pylist()}))
        return
    shown = rows.slice(0, top or ROWS_SHOWN).to_pylist()
    labels = [name for name in rows.column_names if name not in total][:2]
    footer, low = f"total of {plural(len(rows), by.value)}", {name: total[name] for name in total if LOW in name}
    lines = _table(shown, labels, {name: total[name] for name in total if name not in low}, sort.value, footer)
    if low:
        lines += ["", *_table(shown, labels, low, LOW + (sort if LOW + sort in low else CostColumn.TRIANGLES), footer)]
    lines += ["", "bytes: in tile files. texture_bytes: GPU memory, with mipmaps."]
    if by != RowGrouping.OBJECT:
        lines += ["What is shared counts in each row that uses it, and once in the total."]
    if heights:
        lines += [f"Heights by source: {shares_text(heights)}."]
    if len(shown) < len(rows):
        lines += [f"{len(rows) - len(shown):,} more rows; --top N shows them."]
    print("\n".join(map(escape_controls, lines + ([f"Wrote {csv}"] if csv else []))))


def _table(rows: list[dict[str, Any]], labels: list[str], total: dict[str, int], sort: str, footer: str) -> list[str]:
    """Aligned lines, each with its share of the total of the `sort` column."""

    def figures(row: dict[str, Any]) -> list[str]:
        return [size_text(row[name]) if name.endswith("bytes") else f"{row[name]:,}" for name in total]

    def share(row: dict[str, Any]) -> str:
        if not (most := max(other[sort] for other in rows)):
            return ""
        return f"{row[sort] / total[sort]:>6.1%} {'#' * round(BAR * row[sort] / most)}"

    cells = [[*labels, *total, f"share of {sort}"]]
    cells += [[*(escape_controls(row[name]) for name in labels), *figures(row), share(row)] for row in rows]
    cells += [[footer, *[""] * (len(labels) - 1), *figures(total), ""]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = "<" * len(labels) + ">" * len(total) + "<"
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)).rstrip()
        for line in cells
    ]
    return [*lines[:-1], "-" * len(lines[-1]), lines[-1]]
