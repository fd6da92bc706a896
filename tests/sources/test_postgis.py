"""Against a real server, started here on loopback."""

import importlib.util
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest
from helpers import build, need, run, same_buildings, sample_footprints
from solid_files import prism, wkb

from citygen.errors import InputError
from citygen.sources.database import parse_database

PASSWORD = "s3cr@t/pa ss?"
ODD = 'x"; DROP TABLE buildings; --'
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def server():
    """The URL's place, after the login."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    need(found[0] and importlib.util.find_spec("adbc_driver_postgresql"), "PostgreSQL, and the extra citygen[postgis]")
    programs, as_user = Path(found[0]).parent, {"user": "nobody"} if getattr(os, "geteuid", lambda: 1)() == 0 else {}
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    with tempfile.TemporaryDirectory() as folder:
        if as_user:  # the server refuses to run as root
            shutil.chown(folder, "nobody")

        def call(program, *arguments):
            subprocess.run(
                [programs / program, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL, **as_user
            )

        Path(folder, "password").write_text(PASSWORD)
        call(
            "initdb",
            "-D",
            "data",
            "-U",
            "gis",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        call("pg_ctl", "-D", "data", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k '' -F", "start")
        try:
            fill(f"postgresql://gis:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres")
            yield f"127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "-D", "data", "-m", "immediate", "stop")


def fill(url):
    import pyarrow
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'")
        need(cursor.fetchall(), "PostGIS")
        cursor.execute("CREATE EXTENSION postgis")
        cursor.adbc_ingest("buildings", pyarrow.table(sample_footprints().to_wkb()))
        cursor.execute(
            "ALTER TABLE buildings ALTER geometry TYPE geometry(MultiPolygon, 4326) "
            "USING ST_GeomFromWKB(geometry, 4326)"
        )
        cursor.execute("CREATE SCHEMA other")
        cursor.execute("CREATE TABLE other.solids (shape geometry(PolyhedralSurfaceZ, 3067))")
        cursor.execute(f"INSERT INTO other.solids VALUES (ST_GeomFromWKB('\\x{wkb(prism()).hex()}'::bytea, 3067))")
        odd = ODD.replace('"', '""')
        cursor.execute(
            f'CREATE VIEW other."{odd}" AS SELECT 2.5::numeric AS "{odd}", '
            "ST_Transform(geometry, 3067) FROM buildings LIMIT 3"
        )


def test_the_sample_and_no_password_in_the_build(server):
    city = same_buildings(f"postgresql://gis:{PASSWORD}@{server}")
    assert not any(b"s3cr" in path.read_bytes() for path in city.path.rglob("*") if path.is_file())


def test_names_stay_names_and_a_view_needs_no_declared_crs(server):
    url = f"postgres://gis@{server}?password={quote(PASSWORD, safe='')}&table={quote('other.' + ODD)}"
    assert list(build(url, floor_number_tag=ODD).buildings.floors) == [3, 3, 3]


def test_a_polyhedral_surface_is_a_solid(server):
    built = build(f"postgresql://gis:{PASSWORD}@{server}?table=other.solids").buildings
    assert [*built.height, *built.base_z, *built.area] == [40, 100, 200]


def test_area_gives_the_same_buildings_as_from_a_frame(server):
    top = {"area": [24.94, 60.166, 24.946, 60.17]}
    from_server, from_frame = (
        build(source, top).buildings.id for source in (f"postgresql://gis:{PASSWORD}@{server}", sample_footprints())
    )
    assert 10 < len(from_server) < 200
    assert list(from_server) == list(from_frame)


@pytest.mark.parametrize(
    ("command", "ending", "status"),
    [
        ("inspect", "", 0),
        ("init", "", 0),
        ("build", "x", 2),
        ("build", "?table=bildings", 2),
        ("build", "?nonsense=1", 2),
    ],
)
def test_the_password_is_never_printed(server, command, ending, status):
    result = run(command, f"postgresql://gis:{PASSWORD}@{server}{ending}")
    assert (result.returncode, "s3cr" in result.stdout + result.stderr, "Traceback" in result.stderr) == (
        status,
        False,
        False,
    )


def test_a_wrong_password_is_one_line(server):
    with pytest.raises(InputError, match=r"^postgresql://gis@127\S+: [^\n]*password authentication failed[^\n]*$"):
        build(f"postgresql://gis:hunter2@{server}")


@pytest.mark.parametrize("source", ["PG:host=db password=hunter2", "mysql://me:hunter2@db/gis"])
def test_other_connection_strings_are_refused_unseen(source):
    with pytest.raises(InputError, match="expected a path, or a URL") as caught:
        parse_database(source)
    assert "hunter2" not in str(caught.value)
