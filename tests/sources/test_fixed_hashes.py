"""Hashes and ids that must never change: users' ids, materials and tints depend on them.

The fixed values are those of version 0.1.0. The functions here compute them again with Python's integers.
"""

import struct
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import shapely
from helpers import box, build, frame, problems

from citygen.hashing import hash_text, hexadecimal, mix, uniform

WORD = 2**64
SEEDS = [0, 1, WORD - 1]
TEXTS = {
    "": 0xE220A8397B1DCDAF,
    "a": 0x39FF134340F0D5CD,
    "way/123": 0xB3D8321C0423412C,
    "Genève": 0xF6DA40F9D8439AB2,
}
SHAPES = {
    "43a39be99f633c4a": box(),
    "4a9cc70b8cd5720e": box(30, 30, 200).difference(box(5, 5, 210, 110)),
    "5af0801f35c36fd8": shapely.MultiPolygon([box(x=300), box(x=320)]),
}


def splitmix64(seed, skipped=0):
    """The generator's next output, after `skipped` others."""
    state = (seed + 0x9E3779B97F4A7C15 * (skipped + 1)) % WORD
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ state >> shift) * factor % WORD
    return state ^ state >> 31


def hash_bytes(data):
    return splitmix64(sum(splitmix64(place) * byte for place, byte in enumerate(data)) + len(data))


def hash_ring(ring):
    bits = (struct.unpack("<QQ", struct.pack("<dd", *point)) for point in ring.coords)
    return sum(splitmix64(start + end) for start, end in pairwise(splitmix64(splitmix64(x) + y) for x, y in bits))


def hash_shape(shape):
    polygons = (
        sum(splitmix64(hash_ring(ring) + (number > 0)) for number, ring in enumerate(shapely.get_rings(polygon)))
        for polygon in shapely.get_parts(shape)
    )
    return sum(map(splitmix64, polygons)) % WORD


@pytest.mark.parametrize("salt", [0, 1, 3, 2**40])
def test_mix_is_splitmix64_at_any_salt(salt):
    assert mix(np.array(SEEDS, np.uint64), salt).tolist() == [splitmix64(seed, salt) for seed in SEEDS]


def test_uniform_takes_the_top_53_bits():
    fixed = [0.9708819781538285, 0.4443592170557721, 0.4262344494451664]
    assert uniform(np.array(SEEDS, np.uint64), 3).tolist() == fixed
    assert [(splitmix64(seed, 3) >> 11) / 2**53 for seed in SEEDS] == fixed


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary()])
def test_hashes_of_text(kind):
    assert [hash_bytes(text.encode()) for text in TEXTS] == list(TEXTS.values())
    assert hash_text(pa.array(["sliced off", *TEXTS, None], kind)[1:]).tolist() == [*TEXTS.values(), TEXTS[""]]


def test_hexadecimal_keeps_the_leading_digits():
    hashes = np.array([0x0123456789ABCDEF], np.uint64)
    assert [hexadecimal(hashes, digits)[0].as_py() for digits in (8, 16)] == ["01234567", "0123456789abcdef"]


@pytest.mark.parametrize("spelling", [lambda shape: shape, shapely.reverse, shapely.normalize, shapely.force_3d])
def test_ids_of_footprints_that_have_none(spelling):
    source = frame(list(SHAPES.values()), id=None)
    assert [f"{hash_shape(shape):016x}" for shape in source.geometry] == list(SHAPES)
    built = build(source.set_geometry([spelling(shape) for shape in source.geometry], crs=source.crs)).buildings
    assert dict(zip(built.id, built.area, strict=True)) == {name: shape.area for name, shape in SHAPES.items()}


def test_a_feature_with_no_polygon_is_named_by_its_wkb():
    source = frame([box(), shapely.Point(1, 2)], id=None)
    assert problems(build(source))[0][0] == f"{hash_bytes(source.geometry[1].wkb):016x}" == "3616ec19722e4736"


def test_suffixes_of_repeated_ids():
    source = frame([box(), box(x=5000), box(x=5000), box(x=300)], id=["a", "a", "a", "b"], floors=[1, 2, 3, 4])
    assert [f"{hash_shape(shape):016x}"[:8] for shape in source.geometry[:2]] == ["43a39be9", "8efc9d49"]
    floors = build(source).buildings.set_index("id").floors.to_dict()
    assert floors == {"a#43a39be9": 1, "a#8efc9d49-2": 2, "a#8efc9d49": 3, "b": 4}


def test_suffixes_of_equal_footprints_with_no_id():
    floors = build(frame([box(), box()], id=None, floors=[1, 2])).buildings.set_index("id").floors.to_dict()
    assert floors == {"43a39be99f633c4a#43a39be9": 1, "43a39be99f633c4a#43a39be9-2": 2}
