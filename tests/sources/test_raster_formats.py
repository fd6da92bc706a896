"""Elevation in formats other than GeoTIFF: plain, packed, and in VRT mosaics."""

import gzip
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from helpers import EAST, NORTH, box, build, frame
from pyproj import CRS
from rasters import BUILD, ON_PLANE, WHERE, heights, north_up, opened, plane, sampled, write

from citygen.errors import InputError
from citygen.sources.elevation import dem_files, dem_inputs

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning", "ignore:Use `@` matmul")

DRIVERS = {
    **{"asc": "AAIGrid", "txt": "AAIGrid", "img": "HFA", "bil": "EHdr", "flt": "EHdr", "bsq": "ENVI", "xyz": "XYZ"},
    **{"grd": "GSAG", "sdat": "SAGA", "nc": "netCDF", "gpkg": "GPKG", "hf2": "HF2"},
}


def save(path, values=None, transform=None):
    """A raster in the format of its suffix, with a .prj."""
    path, source = Path(path), write(np.float32(sampled(plane) if values is None else values), "made.tif", transform)
    path.parent.mkdir(exist_ok=True)
    rasterio.shutil.copy(source, path, driver=DRIVERS.get(path.suffix[1:], "GTiff"))
    if not path.with_suffix(".prj").exists():
        path.with_suffix(".prj").write_text(CRS(BUILD).to_wkt("WKT1_ESRI"))
    source.unlink()
    return path


def gzipped(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return Path(f"{path}.gz")


def mosaic(*sources, path="all.vrt", band="", inside=""):
    """Sources of 5 by 10 pixels, side by side."""
    parts = "".join(
        f'<ComplexSource><SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>'
        '<SrcRect xOff="0" yOff="0" xSize="5" ySize="10"/>'
        f'<DstRect xOff="{5 * index}" yOff="0" xSize="5" ySize="10"/></ComplexSource>'
        for index, name in enumerate(sources)
    )
    Path(path).write_text(
        f'<VRTDataset rasterXSize="10" rasterYSize="10"><SRS>{CRS(BUILD).to_wkt()}</SRS>'
        f"<GeoTransform>{EAST}, 10, 0, {NORTH + 100}, 0, -10</GeoTransform>"
        f'<VRTRasterBand dataType="Float32" band="1" {band}>{parts}{inside}</VRTRasterBand></VRTDataset>'
    )
    return Path(path)


@pytest.mark.parametrize("suffix", DRIVERS)
def test_formats(suffix):
    assert heights(opened(save(f"dem.{suffix}"))) == ON_PLANE


@pytest.mark.parametrize("suffix", ["asc", "bil", "tif"])
def test_zipped_and_gzipped(suffix):
    file = save(f"tiles/dem.{suffix}")
    assert heights(opened(shutil.make_archive("dem", "zip", ".", "tiles"))) == ON_PLANE
    assert heights(opened(gzipped(file))) == ON_PLANE


def test_an_ascii_grid_as_typed():
    rows = "\r\n".join(" ".join(f"{z:.2f}" for z in row) for row in sampled(plane)).replace("111.50", "-9999")
    header = f"NCOLS 10\r\nNROWS 10\r\nXLLCENTER {EAST + 5}\r\nYLLCENTER {NORTH + 5}\r\nCELLSIZE 10\r\n"
    Path("DEM.ASC").write_bytes(f"{header}NODATA_VALUE -9999\r\n{rows}".encode())
    with pytest.raises(InputError, match=r"DEM\.ASC: has no CRS\. Set elevation\.crs"):
        opened("DEM.ASC")
    assert heights(opened("DEM.ASC", crs=BUILD).with_voids_filled()) == ON_PLANE


def test_a_usgs_dem():
    rasterio.shutil.copy(write(np.full((10, 10), 40, "int16"), crs="EPSG:32635"), "usgs.dem", driver="USGSDEM")
    Path("usgs.dem.aux.xml").unlink(missing_ok=True)
    assert heights(opened("usgs.dem", build="EPSG:32635")) == [40] * 3


def test_a_folder_of_mixed_formats_is_one_surface():
    values = sampled(plane)
    save("tiles/a.asc", values[:, :3])
    gzipped(save("tiles/b.xyz", values[:, 3:5], north_up(west=30)))
    save("packed/c.img", values[:, 5:], north_up(west=50))
    shutil.make_archive("tiles/c", "zip", "packed")
    with zipfile.ZipFile("tiles/footprints.zip", "w") as archive:
        archive.writestr("footprints.shp", "")
    for path in "tiles", "tiles/*":
        files = dem_files([Path(path)], WHERE)
        assert [file.name for file in files] == ["a.asc", "b.xyz.gz", "c.zip"]
    assert heights(opened(*files)) == ON_PLANE
    assert {"a.prj", "b.prj"} < {file.name for file in dem_inputs(files)}
    text = save("tiles/d.txt")
    assert dem_files([Path("t*/*.txt")], WHERE) == [text]


def test_a_geotiff_stands_for_the_files_that_it_was_made_from():
    save("tiles/a.1.tif"), save("tiles/a.1.asc"), gzipped(save("tiles/a.1.xyz")), save("tiles/a.2.asc")
    assert [file.name for file in dem_files([Path("tiles")], WHERE)] == ["a.1.tif", "a.2.asc"]


def test_a_vrt_of_local_files():
    values = sampled(plane)
    save("tiles/a.tif", values[:, :5]), save("tiles/b.asc", values[:, 5:])
    mosaic("b.asc", path="tiles/b.vrt")
    file = mosaic("tiles/a.tif", "tiles/b.vrt", inside="<Offset>2</Offset><Metadata><MDI key='a'>b</MDI></Metadata>")
    assert heights(opened(file)) == [level + 2 for level in ON_PLANE]
    assert {"all.vrt", "a.tif", "b.vrt", "b.asc", "b.prj"} < {one.name for one in dem_inputs([file])}


def test_a_vrt_that_gdal_wrote():
    rasterio.shutil.copy(write(sampled(plane), nodata=-9999), "dem.vrt", driver="VRT")
    assert heights(opened("dem.vrt")) == ON_PLANE


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: mosaic("gone.tif"), "names gone.tif, which is missing"),
        (lambda: mosaic("all.vrt"), "names itself"),
        (lambda: mosaic("<"), "cannot be read as a VRT"),
        (lambda: mosaic(band='subClass="VRTDerivedRasterBand"'), "is not a plain mosaic"),
        (lambda: cut(gzipped(save("dem.asc"))), "is damaged"),
        (lambda: cut(Path(shutil.make_archive("dem", "zip", save("a/dem.asc").parent))), "is damaged"),
        (lambda: cut(save("dem.asc")), "is damaged or cut short"),
        (lambda: cut(save("dem.bil")), "is damaged or cut short"),
        (lambda: cut(save("dem.bsq")), "is damaged or cut short"),
        (lambda: save("dem.bil").rename("alone.bil"), "cannot be read as a raster. It needs its .hdr"),
        (lambda: zipfile.ZipFile("empty.zip", "w").close() or "empty.zip", "holds no raster"),
    ],
)
def test_faults_name_the_file(make, fault):
    file = make()
    with pytest.raises(InputError, match=f"^{WHERE}: .*{Path(file).name}: {fault}"):
        heights(opened(file))


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def test_an_archive_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("citygen.sources.elevation.staging.ALWAYS_ALLOWED", 1000)
    Path("a").mkdir(), Path("a/dem.asc").write_bytes(bytes(1 << 20))
    for file in shutil.make_archive("dem", "zip", "a"), gzipped(Path("a/dem.asc")):
        with pytest.raises(InputError, match="expands to over 200 times"):
            opened(file)


@pytest.fixture
def server(monkeypatch):
    """The address of a raster on a local server, and the requests that reach the server."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        def log_request(self, *_):
            requests.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "2")
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{mock.server_port}/dem.tif", requests
        mock.shutdown()


def test_no_raster_reaches_a_server(server):
    address, requests = server
    remote = f"/vsicurl/{address}"
    service = f"<GDAL_WMTS><GetCapabilitiesUrl>{address}</GetCapabilitiesUrl></GDAL_WMTS>"
    Path("service.img").write_text(service)
    save("a/dem.asc"), mosaic(remote, path="a/dem.asc.ovr")
    files = [
        mosaic(remote, path="remote.vrt"),
        mosaic(address, path="address.vrt"),
        mosaic("remote.vrt", path="nested.vrt"),
        mosaic(remote, path="misnamed.asc"),
        mosaic("misnamed.asc", path="through.vrt"),
        mosaic("service.img", path="service.vrt"),
        mosaic(path="lower.vrt", inside=f"<SimpleSource><sourcefilename>{remote}</sourcefilename></SimpleSource>"),
        gzipped(mosaic(remote, path="packed.vrt")),
        "service.img",
        "a/dem.asc",
        shutil.make_archive("sidecar", "zip", "a"),
    ]
    for file in files:
        with pytest.raises(InputError):
            heights(opened(file))
    overview = f"<Overview><SourceFilename>{remote}</SourceFilename></Overview>"
    assert heights(opened(mosaic(save("dem.tif", np.ones((10, 5))), "dem.tif", inside=overview))) == [1] * 3
    assert requests == []
    with pytest.raises(rasterio.RasterioIOError), rasterio.open("remote.vrt") as unguarded:
        unguarded.read()
    assert requests


@pytest.mark.parametrize("given", ["dem.bil", "all.vrt"])
def test_a_rebuild_sees_an_edit_to_a_header(given):
    frame([box(x=10, y=10)]).to_file("in.gpkg")
    values = np.full((10, 10), 50)
    values[:, :2] = 40
    mosaic(save("dem.bil", values))
    top = {"elevation": {"dem": given}}
    assert build("in.gpkg", top, out="city", ground="lowest").buildings.base_z[0] == 40
    Path("dem.hdr").write_text(Path("dem.hdr").read_text().replace("FLOAT", "SIGNEDINT"))
    assert build("in.gpkg", top, out="city", ground="lowest").buildings.base_z[0] == 0  # 1.1e9 is no height


@pytest.mark.parametrize(
    ("file", "settings", "warns"),
    [
        ({"crs": "EPSG:2263"}, {}, True),
        ({"crs": "EPSG:2222"}, {}, True),  # international feet
        ({"crs": None}, {"crs": "EPSG:2263"}, True),
        ({"crs": "EPSG:2263"}, {"unit": "m"}, False),
        ({"crs": "EPSG:2263"}, {"scale": 0.3048}, False),
        ({"crs": "EPSG:2263", "units": "ft"}, {}, False),
        ({"crs": "EPSG:2263+5703"}, {}, False),
        ({"crs": "EPSG:32118"}, {}, False),
    ],
)
def test_a_grid_in_feet_with_no_vertical_unit_is_warned_of(file, settings, warns):
    dem = opened(write(np.ones((9, 9)), transform=rasterio.Affine(3, 0, 9e5, 0, -3, 2e5), **file), **settings)
    assert ["dem.tif" in warning and "elevation.unit" in warning for warning in dem.warnings] == [True] * warns
