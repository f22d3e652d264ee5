import numpy as np
import pytest

from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

TEXTS = ["Backups are kept for 35 days.", "The staging database listens on port 5433. " * 20]


@pytest.fixture
def folder(tmp_path):
    return locate("default")._replace(copies=tmp_path / "copies")


def vectors(folder):
    return Embedder(folder).embed(TEXTS)


def test_the_saved_graph_stands_alone_and_gives_the_same_vectors(folder):
    plain = vectors(folder._replace(copies=None))
    assert np.array_equal(vectors(folder), plain)
    assert np.array_equal(vectors(folder._replace(onnx=folder.path / "gone.onnx")), plain)


@pytest.mark.parametrize("name", ["model.onnx", "weights.bin"])
def test_a_damaged_copy_is_made_again(folder, name):
    before = vectors(folder)
    (file,) = folder.copies.glob(f"*/{name}")
    size = file.stat().st_size
    file.write_bytes(bytes(size))
    assert np.array_equal(vectors(folder), before)
    assert any(any(each.read_bytes()) for each in folder.copies.glob(f"*/{name}"))


def test_a_cache_that_takes_no_copy_still_loads(folder):
    folder.copies.write_text("in the way")
    assert vectors(folder).shape == (2, 384)


def test_copies_for_other_releases_of_the_runtime_do_not_pile_up(folder):
    for release in range(5):
        (folder.copies / f"old-{release}").mkdir(parents=True)
    vectors(folder)
    assert len(list(folder.copies.iterdir())) == 3
