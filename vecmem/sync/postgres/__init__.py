"""The PostgreSQL kind of remote. psycopg is imported only when a server is opened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.core.errors import VecmemError
from vecmem.sync.postgres.address import without_password

if TYPE_CHECKING:
    from vecmem.sync.postgres.remote import PostgresRemote
    from vecmem.sync.seam import Space


def require_driver() -> None:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise VecmemError(
            "missing_extra",
            "a PostgreSQL remote needs psycopg, which is not installed",
            "install vecmem with its `postgres` extra: pip install 'vecmem[postgres]'",
        ) from None


def checked(location: str) -> str:
    return without_password(location)


def connect(location: str, space: Space, *, set_up: bool = False) -> PostgresRemote:
    require_driver()
    from vecmem.sync.postgres.remote import PostgresRemote

    return PostgresRemote(checked(location), space, set_up=set_up)
