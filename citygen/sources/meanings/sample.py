"""The first rows of a layer, as numbers, for the columns whose names suggest a measure."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import CRS, Geod

from citygen.arrays import Floats
from citygen.config.objects import HEIGHT_TAG
from citygen.sources.columns import match_columns
from citygen.sources.crs import Projection
from citygen.sources.meanings.names import read_name
from citygen.sources.readers.layer import BATCH_ROWS, WKB, Layer
from citygen.sources.solids.flattening import flatten_solids
from citygen.sources.solids.units import units_of
from citygen.sources.tags import PACKED, as_text
from citygen.sources.values import FOOT, read_levels, without_codes
from citygen.sources.wkb import read_shapes

MEASURED_ROWS = 200  # whose true area is worked out
UNKNOWN_CODES = ["-99999", "-9999", "-999", "-99", "-1", "0", "999", "9999", "99999"]
BUILDING_WORDS = pa.array(["yes", "no", "true", "false", "1", "0", "y", "n", "house", "residential", "apartments"])


@dataclass(frozen=True)
class ColumnSample:
    """Some rows of a layer. Arrays are (rows,), except `areas`."""

    rows: int
    is_whole: bool  # whether the layer has no other rows
    columns: Collection[str]  # all of the layer's
    texts: dict[str, pa.Array]
    numbers: dict[str, Floats]  # NaN where there is no number, or a code for unknown
    areas: Floats  # square metres, of the first few rows
    place: tuple[float, float]  # longitude and latitude
    crs_in_feet: bool
    are_solids: bool  # whether most of the first few rows are 3D shapes, which have heights of their own

    def of_kind(self, kind: str) -> list[str]:
        """The columns of a kind that hold numbers in most of their filled rows, the likeliest first."""
        names = [name for name in self.numbers if read_name(name).kind == kind]
        numeric = [name for name in names if self.count(name) > self._filled(name) / 2]
        return sorted(numeric, key=lambda name: (read_name(name).rank, -self.count(name)))

    def count(self, name: str) -> int:
        return int(np.isfinite(self.numbers[name]).sum())

    def codes(self, name: str) -> set[int]:
        """The codes for unknown that over 1% of a column's values are."""
        texts = self.texts[name]
        counts = {code: without_codes(texts, [code]).null_count - texts.null_count for code in UNKNOWN_CODES}
        return {int(code) for code, count in counts.items() if count > (len(texts) - texts.null_count) / 100}

    @property
    def building_is_a_tag(self) -> bool:
        """Whether the column `building` says which rows are buildings. In many registers it holds their names."""
        column = match_columns(["building"], self.columns).get("building")
        if column in (None, "building"):
            return bool(column)
        return bool(pc.any(pc.is_in(pc.utf8_lower(self.texts[column]), BUILDING_WORDS), min_count=0).as_py())

    def _filled(self, name: str) -> int:
        return self.rows - without_codes(self.texts[name], UNKNOWN_CODES).null_count


def has_standard_tags(columns: Collection[str]) -> bool:
    """Whether a layer has OpenStreetMap's or Overture's own tags, whose meanings and units are fixed."""
    names = set(columns)
    is_openstreetmap = "building" in names and names & {"building:levels", "building:part", "@id", "osm_way_id"}
    is_overture = "num_floors" in names and names & {"is_underground", "has_parts", "subtype", "building_id"}
    return bool(is_openstreetmap or is_overture or match_columns(PACKED, names))


def sample_columns(layers: Sequence[Layer], crs: str, most: int) -> ColumnSample:
    """Read about `most` rows from layers that have the same columns. Nothing is read if no name suggests a measure."""
    columns = layers[0].columns
    wanted = [name for name in columns if read_name(name).kind]
    wanted = wanted if any(read_name(name).kind not in ("area", "unit") for name in wanted) else []
    selecting = [name for name in match_columns(["building"], columns).values() if name != "building"]
    read, rows = list[pa.RecordBatch](), 0
    for batch in (one for layer in layers if wanted or selecting for one in _batches(layer, wanted + selecting, most)):
        read.append(batch)
        if (rows := rows + len(batch)) >= most:
            break
    texts = {
        name: pa.chunked_array([as_text(batch.column(name)) for batch in read], pa.string()).combine_chunks()
        for name in wanted + selecting
    }
    areas, place = _measure(read[0].column(WKB)[:MEASURED_ROWS], crs) if read else (np.empty(0), (np.nan, np.nan))
    in_feet = abs(CRS(crs).axis_info[0].unit_conversion_factor - FOOT) < 0.001
    are_solids = HEIGHT_TAG in columns or bool(read and _are_solids(read[0].select([WKB])[:MEASURED_ROWS], crs))
    numbers = {name: _numbers(name, texts[name]) for name in wanted}
    return ColumnSample(rows, rows < most, columns, texts, numbers, areas, place, in_feet, are_solids)


def _batches(layer: Layer, columns: list[str], most: int) -> Iterator[pa.RecordBatch]:
    return layer.batches(columns, None, min(most, BATCH_ROWS))


def _are_solids(rows: pa.RecordBatch, crs: str) -> bool:
    flat = flatten_solids(rows, units_of(crs, crs))
    return HEIGHT_TAG in flat.schema.names and flat.column(HEIGHT_TAG).null_count < len(flat) / 2


def _numbers(name: str, texts: pa.Array) -> Floats:
    """A ground level may well be 0 or -1, where a height may not."""
    codes = [code for code in UNKNOWN_CODES if len(code) > 2 or read_name(name).kind != "ground"]
    return read_levels(without_codes(texts, codes), "m", -1e9, 1e9).values


def _measure(wkb: pa.Array, crs: str) -> tuple[Floats, tuple[float, float]]:
    """Each geometry's area on the ellipsoid, and a longitude and latitude among them."""
    projection = Projection(crs, "EPSG:4326")
    shapes = shapely.transform(read_shapes(wkb), projection.apply, interleaved=False)
    points = shapely.get_coordinates(shapes)
    points = points[(np.abs(points) <= [360, 90]).all(axis=1)]
    if not len(points):
        return np.full(len(wkb), np.nan), (np.nan, np.nan)
    longitude, latitude = np.median(points, axis=0).tolist()
    east, north = Geod(ellps="WGS84").inv([0, 0], [latitude] * 2, [1e-3, 0], [latitude, latitude - 1e-3])[2]
    with np.errstate(invalid="ignore"):
        return shapely.area(shapes) * east * north * 1e6, (longitude, latitude)
