"""sqlite-vec. Without it a store still opens, for all that needs no vector."""

from __future__ import annotations

import importlib.util
import os

import apsw

from vecmem.core.errors import VecmemError, no_sqlite_vec


def load(sql: apsw.Connection) -> VecmemError | None:
    """Gives the reason, if it cannot be loaded."""
    # Importing the package would import numpy, which most commands never need.
    spec = importlib.util.find_spec("sqlite_vec")
    if spec is None or spec.origin is None:
        return no_sqlite_vec("it is not installed")
    sql.enable_load_extension(True)
    try:
        sql.load_extension(os.path.join(os.path.dirname(spec.origin), "vec0"))
    except apsw.ExtensionLoadingError as error:
        return no_sqlite_vec(str(error))
    finally:
        sql.enable_load_extension(False)
    return None


def require(sql: apsw.Connection) -> None:
    loaded = sql.execute("SELECT 1 FROM pragma_module_list WHERE name = 'vec0'").fetchall()
    if not loaded and (problem := load(sql)):
        raise problem
