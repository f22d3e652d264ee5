import pytest

from vecmem.store.database import about_how_many, connect


@pytest.mark.parametrize(("rows", "step"), [(0, 1), (5_000, 3), (5_001, 1), (40_000, 7)])
def test_evenly_spread_keys_are_counted_right_without_reading_them_all(rows, step):
    sql = connect(":memory:")
    sql.execute("CREATE TABLE things (key INTEGER PRIMARY KEY)")
    sql.executemany("INSERT INTO things VALUES (?)", [(900 + n * step,) for n in range(rows)])
    assert about_how_many(sql, "SELECT key FROM things") == rows
