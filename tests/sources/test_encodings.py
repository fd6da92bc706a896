"""Text is read in the encoding that a file or its user states. Any other encoding is a guess, and warns."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import shapely
from helpers import box, build, frame, run

from citygen.config.loading import load_config
from citygen.decoding import BLOCK_BYTES, GUESSED, PLAIN_UTF8, decode_text, detect_file_encoding
from citygen.sources.readers.layer import OpenRequest
from citygen.sources.readers.opening import open_file

SQUARE = shapely.box(24.9, 60.1, 24.9001, 60.1001)
WESTERN, CYRILLIC, CHINESE = "Genève “€”", "Москва", "北京大厦"
TEXT_FORMATS = ["csv", "geojson", "geojsonl"]


def save(suffix, name, encoding, mark=""):
    """A file of two buildings called `name`. A Shapefile gets no .cpg and no language in its header."""
    path = Path(f"in.{suffix}")
    if suffix == "shp":
        frame([box(), box(x=200)], name=[name] * 2).to_file(path, encoding=encoding)
        Path("in.cpg").unlink()
        return path
    feature = {"type": "Feature", "properties": {"name": name}, "geometry": SQUARE.__geo_interface__}
    line = json.dumps(feature, ensure_ascii=False)
    texts = {
        "csv": "name,wkt\r\n" + f'{name},"SRID=4326;{SQUARE}"\r\n' * 2,
        "geojson": f'{{"type": "FeatureCollection", "features": [{line}, {line}]}}',
        "geojsonl": f"{line}\n{line}\n",
    }
    path.write_bytes((mark + texts[suffix]).encode(encoding))
    return path


def read(path, declared=None):
    """The first name, and the warnings."""
    (layer,) = open_file(OpenRequest(path, path.absolute(), Path("scratch").absolute(), encoding=declared))
    return next(layer.batches(["name"], None)).column("name")[0].as_py(), " ".join(layer.notes)


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])
def test_a_byte_order_mark_outranks_the_declared_encoding(suffix, encoding):
    path = save(suffix, CHINESE, encoding, mark="\ufeff")
    assert read(path) == read(path, "CP1251") == (CHINESE, "")


@pytest.mark.parametrize("suffix", [*TEXT_FORMATS, "shp"])
@pytest.mark.parametrize(("name", "encoding"), [(WESTERN, "CP1252"), (CYRILLIC, "CP1251"), (CHINESE, "GBK")])
def test_code_pages_are_right_when_declared_and_warn_otherwise(suffix, name, encoding):
    assert read(save(suffix, name, "UTF-8")) == (name, "")
    path = save(suffix, name, encoding)
    assert read(path, encoding) == (name, "")
    guessed, warning = read(path)
    assert guessed == name.encode(encoding).decode("cp1252")
    assert all(part in warning for part in (path.name, "Windows-1252", "source.encoding"))


def test_a_shapefile_may_name_its_code_page_in_its_header():
    path = save("shp", CYRILLIC, "CP1251")
    table = bytearray(Path("in.dbf").read_bytes())
    table[29] = 0xC9  # dBASE's language driver for Russian Windows
    Path("in.dbf").write_bytes(table)
    assert read(path) == (CYRILLIC, "")


@pytest.mark.parametrize(("name", "encoding", "declared"), [(CYRILLIC, "utf-8", "UTF-8"), (WESTERN, "cp1252", None)])
def test_one_damaged_byte_leaves_the_other_text_right(name, encoding, declared):
    path = save("csv", name, encoding)
    path.write_bytes(path.read_bytes() + b"\x81,\r\n")  # a byte that neither encoding allows here
    found, warning = read(path, declared)
    assert (found, "source.encoding" in warning) == (name, True)


@pytest.mark.parametrize("data", [b"Gen\xe8ve", b"Gen\xe8ve \x81", b'<?xml encoding="koi8-r"?> Gen\xe8ve \x81'])
def test_neither_statistics_nor_declarations_decide(data, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda _: pytest.fail("a detector was asked"))
    text, encoding = decode_text(data)
    assert ("Genève" in text, encoding) == (True, GUESSED)


@pytest.mark.parametrize("before_the_edge", [1, 2, 3])
def test_a_large_file_is_judged_whole(before_the_edge):
    data = b"a" * (BLOCK_BYTES - before_the_edge) + "𠀀é".encode()  # four bytes that straddle two blocks
    Path("in.txt").write_bytes(data)
    assert detect_file_encoding(Path("in.txt")) == PLAIN_UTF8
    Path("in.txt").write_bytes(data + b"a" * BLOCK_BYTES + b"\xe9")
    assert detect_file_encoding(Path("in.txt")) == GUESSED


def test_a_build_reports_the_guess():
    with pytest.warns(UserWarning, match=r"in\.csv is not UTF-8.*source\.encoding"):
        city = build(save("csv", WESTERN, "cp1252"), {"origin": None}, category_tag="name")
    assert set(city.buildings.category) == {WESTERN}


def test_a_config_that_is_not_utf8_warns_once():
    Path("c.yaml").write_text("attribution: Genève\ntextures: {size: 16}\nobjects: [{name: b}]", encoding="cp1252")
    with pytest.warns(UserWarning, match="Save it as UTF-8"):
        assert load_config("c.yaml").attribution == "Genève"
    warning = "warning: c.yaml is not UTF-8, so it is read as Windows-1252. Save it as UTF-8."
    assert run("build", save("csv", "a", "utf-8"), "c.yaml").stderr.splitlines().count(warning) == 1


def test_a_config_in_utf8_does_not_import_the_library():
    Path("c.yaml").write_text("attribution: Genève\nobjects: default", encoding="utf-8")
    script = "import sys, citygen.config.loading as m; m.load_config('c.yaml'); print('bs4' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
