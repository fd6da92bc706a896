"""The rows of `City.buildings` that an export chose, read one tile at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from citygen.analysis.building_table import GEOMETRY, attributes_of, column_names, free_name, labelled
from citygen.analysis.measures import with_measures
from citygen.arrays import Shapes
from citygen.dataset.tables import footprints_of, read_table
from citygen.export.request import Export
from citygen.export.selection import only_solids


@dataclass(frozen=True)
class BuildingRows:
    """An export's buildings. The names of their columns differ by more than case, as databases need."""

    export: Export
    names: dict[str, str]  # by stored column

    @classmethod
    def of(cls, export: Export, format_name: str) -> "BuildingRows":
        export = only_solids(export, format_name, warn=False)  # nobody expects terrain in a table of buildings
        stored = (read_table(export.folder / chosen.table.path).column_names for chosen in export.tiles)
        kinds = list(dict.fromkeys(map(tuple, stored)))
        if any("height_source" not in columns for columns in kinds):
            export.warnings.append(
                f"{export.out.name}: height_source is empty, because an earlier release made this build. "
                "Run citygen build again to fill it."
            )
        return cls(export, column_names((name for columns in kinds for name in columns), str.lower))

    @property
    def inputs(self) -> str:
        return self.export.inputs(*self.export.tiles)

    def schema(self, geometry: str = GEOMETRY) -> pa.Schema:
        """The attributes, and then a binary column of this name."""
        return attributes_of(pa.table({}), self.names).schema.append(pa.field(geometry, pa.binary()))

    def free_name(self, name: str, prefix: str) -> str:
        """A name for one more column."""
        return free_name(name, prefix, {taken.lower() for taken in self.names.values()}, str.lower)

    def __iter__(self) -> Iterator[tuple[pa.Table, Shapes]]:
        """Each tile's attributes and multipolygons."""
        for chosen in self.export.tiles:
            rows = with_measures(self.export.rows(chosen, with_volumes=True), self.export.manifest.origin)
            rows = labelled(rows, chosen.tile.object, chosen.tile.path)
            yield attributes_of(rows, self.names), footprints_of(rows).to_shapely()
