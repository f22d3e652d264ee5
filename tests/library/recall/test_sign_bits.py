import numpy as np
import pytest

from vecmem.store import meta, vectors
from vecmem.store.database import connect


@pytest.mark.parametrize("dimensions", [8, 13, 384])
def test_sign_bits_are_packed_as_released_stores_hold_them(dimensions):
    centre, *rows = np.random.default_rng(dimensions).standard_normal((30, dimensions), np.float32)
    rows.append(centre)
    sql = connect(":memory:")
    sql.execute("CREATE TABLE meta (name, value)")
    meta.put(sql, meta.CENTRE, centre.tobytes())
    found = vectors.sign_bits(sql, [row.tobytes() for row in rows])
    assert found == [np.packbits(row > centre).tobytes() for row in rows]


def test_only_a_unit_vector_of_the_right_size_is_sound():
    given = [[0.6, 0.8], [1.0], [0.0, 0.0], [3.0, 4.0], [np.nan, 1.0], [np.inf, 0.0]]
    packed = {key: np.array(each, np.float32).tobytes() for key, each in enumerate(given)}
    assert vectors.sound(connect(":memory:"), packed, 2) == [0]
