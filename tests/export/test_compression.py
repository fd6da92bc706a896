"""--compress, against what three.js reads from the plain files."""

from pathlib import Path

import numpy as np
import pytest
import shapely
import three
from helpers import ROOT, SAMPLE, box, build, frame, manifest, read_glb
from rulesets import modelled, save_block

import citygen
from citygen.config.loading import load_config
from citygen.dataset.glb import GltfWriter, MaterialSet
from citygen.dataset.nodes import FEATURE, NO_MATERIAL, Node, Primitive
from citygen.export.gltf.compression import CompressedGltfWriter

CENTIMETRE = 0.01


def compared(plain, packed):
    """The corners of both sets of files, which are held to each other."""
    files = three.load(*plain, *packed)
    assert [list(file) for file in files[: len(plain)]] == [list(file) for file in files[len(plain) :]]
    before, after = three.whole(*files[: len(plain)]), three.whole(*files[len(plain) :])
    after = three.turned_like(after, before)
    assert np.abs(after["position"] - before["position"]).max() < CENTIMETRE
    assert np.abs(after["uv"] - before["uv"]).max() <= 0.25 / 1024
    assert np.abs(after["normal"] - before["normal"]).max() < np.radians(1.5)
    assert (after[["colour", "feature"]] == before[["colour", "feature"]]).all()
    return before, after


def both(city, **options):
    folder = city.export("tiles", "packed", compress=True, **options).parent
    paths = [tile["path"] for tile in manifest(city)["tiles"]]
    return [city.path / path for path in paths], [folder / path for path in paths]


def test_the_plain_sample_is_four_times_smaller_and_has_no_cracks():
    Path("c.yaml").write_text((ROOT / "configs/minimal.yaml").read_text() + "textures: {size: 16}")
    plain, packed = both(citygen.build(SAMPLE, load_config("c.yaml"), jobs=1))
    assert sum(path.stat().st_size for path in plain) >= 4 * sum(path.stat().st_size for path in packed)
    assert set(read_glb(packed[0])[0]["extensionsRequired"]) == {"EXT_meshopt_compression", "KHR_mesh_quantization"}
    before, after = (corners["position"].reshape(-1, 3) for corners in compared(plain, packed))
    _, first, place = np.unique(before, axis=0, return_index=True, return_inverse=True)
    assert (after == after[first][place]).all()


@pytest.mark.parametrize("split_length", [10, None])
def test_the_error_grows_with_neither_the_tile_nor_the_repeats(split_length):
    spots = [(0, 0), (30.123, 7.7), (25_000.37, 300.41), (-90_000.2, 60_000.9)]
    houses = [shapely.affinity.rotate(box(x=x, y=y), 17) for x, y in spots]
    city = build(frame([*houses, box(3001, 7, y=500)], floors=[3, 1, 200, 2, 2]), split_length=split_length)
    before, _ = compared(*both(city))
    assert (before["uv"].max() >= 1000, np.ptp(before["position"][..., 0]) > 100_000) == (True, True)


def test_instances_keep_a_millimetre_however_they_are_stretched():
    source = frame([box(), shapely.affinity.rotate(box(90.3, x=200), 31)], floors=[3, 4])
    meshes = save_block(width=0.0123, height=0.0345, depth=0.0037)
    plain, packed = both(modelled({"mesh": "block"}, source, {"meshes": meshes}, instancing=True))
    assert "EXT_mesh_gpu_instancing" in read_glb(packed[0])[0]["extensionsRequired"]
    before, after = compared(plain, packed)
    assert np.abs(after["position"] - before["position"]).max() < 0.001
    assert set(after["feature"].ravel()) == {0, 1}


def test_any_triangles_and_feature_ids_come_back():
    """Soups, fans, strips, repeats and slivers, with counts round a group, a block and the last short index."""
    random, nodes = np.random.default_rng(0), []
    for count in [3, 4, 5, 8, 15, 16, 17, 255, 256, 257, 600, 65_538]:
        run = np.arange(count - 2)[:, None]
        shapes = [random.integers(0, count, (200, 3)), (run + np.arange(3)) * [0, 1, 1], run + np.arange(3)]
        shapes[2][1::2] = shapes[2][1::2, ::-1]
        shapes.append(np.concatenate(shapes)[random.integers(0, 200 + 2 * len(run), 300)])
        for triangles in shapes if count < 1000 else [np.arange(count).reshape(-1, 3)[::-1]]:
            positions = np.cumsum(random.normal(0, random.choice([0.02, 0.2, 50]), (count, 3)), axis=0)
            features = np.arange(count) + random.choice([0, 2**24 - count])
            attributes = {"POSITION": positions.astype("f4"), FEATURE: features.astype("f4")}
            nodes.append(Node("n", [Primitive(NO_MATERIAL, attributes, triangles, None, count)]))
    for kind in (GltfWriter, CompressedGltfWriter):
        document = kind(MaterialSet([], "", None, ""))
        document.add(nodes, [0, 0, 0])
        Path(f"{kind.__name__}.glb").write_bytes(b"".join(document.to_buffers("soup")))
    before, after = map(three.whole, three.load("GltfWriter.glb", "CompressedGltfWriter.glb"))
    same = [np.roll(after, step, axis=1) for step in range(3)]
    close = [
        (np.abs(one["position"] - before["position"]) < CENTIMETRE) & (one["feature"] == before["feature"])
        for one in same
    ]
    assert np.all(close, axis=(2, 3)).any(axis=0).all()
