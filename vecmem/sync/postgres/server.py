"""A connection to the server, whose every failure is a `VecmemError`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import namedtuple_row

from vecmem.core.errors import VecmemError, invalid
from vecmem.sync.postgres.address import WHERE_PASSWORDS_GO
from vecmem.text.safe import one_line

Connection = psycopg.Connection[Any]

CONNECT_SECONDS = 5
# A dead network is noticed within a minute. The URL may set any of these otherwise.
_DEFAULTS = {
    "fallback_application_name": "vecmem",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "50000",
}
# Set for each transaction, so that they hold behind a pooler. A laptop that falls asleep during a
# push must not keep its project's other writers waiting.
_SETTINGS = """
    SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL jit = off; SET LOCAL row_security = on;
    SET LOCAL lock_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '30s'"""


def _said(error: psycopg.Error) -> str:
    """The cause in libpq's or the server's words, without the lines of advice that follow it."""
    first = error.diag.message_primary or str(error).strip().split("\n")[0]
    return one_line(first.rpartition(" failed: ")[2].removeprefix("FATAL:"), 300)


def _refusal(location: str, error: psycopg.OperationalError) -> VecmemError:
    """libpq gives no code for a failed connection, only words."""
    said = _said(error)
    if error.pgconn and error.pgconn.needs_password:
        message = f"{location} needs a password, and none was found"
        return VecmemError("wrong_password", message, WHERE_PASSWORDS_GO)
    if "authentication failed" in str(error):
        hint = f"check the role's name, and {WHERE_PASSWORDS_GO}"
        return VecmemError("wrong_password", f"{location} refused the password: {said}", hint)
    if "FATAL:" in str(error):
        hint = "check the database and the role in the URL, or ask whoever runs the server"
        return VecmemError("refused", f"{location} refused the connection: {said}", hint)
    hint = "check the host, the port and the network; your own memories work without it"
    return VecmemError("unreachable", f"cannot reach {location}: {said}", hint)


def _failure(location: str, error: psycopg.Error) -> VecmemError:
    said = _said(error)
    if isinstance(error, errors.InsufficientPrivilege):
        hint = "an owner of the project can run `vecmem remote grant`"
        return VecmemError("forbidden", f"{location}: {said}", hint)
    if isinstance(error, errors.LockNotAvailable | errors.DeadlockDetected | errors.QueryCanceled):
        return VecmemError("busy", f"{location} is busy: {said}", "try again")
    if isinstance(error, psycopg.OperationalError) and not (error.sqlstate or "").startswith("53"):
        message = f"the connection to {location} was lost: {said}"
        return VecmemError("unreachable", message, "nothing is lost: try again")
    return VecmemError("remote_error", f"{location}: {said}", "ask whoever runs the server")


class Server:
    def __init__(self, location: str) -> None:
        self.location = location
        patience = {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": CONNECT_SECONDS}
        try:
            options: dict[str, Any] = _DEFAULTS | patience | conninfo_to_dict(location)
            options["client_encoding"] = "UTF8"
            self._connection: Connection = psycopg.connect(
                **options,
                autocommit=True,
                prepare_threshold=None,  # a pooler may not keep prepared statements
                row_factory=namedtuple_row,
            )
        except psycopg.OperationalError as error:
            raise _refusal(location, error) from None
        except (psycopg.Error, UnicodeError) as error:
            hint = "the options of a PostgreSQL URL are those of libpq"
            raise invalid(f"{location} cannot be used: {one_line(str(error))}", hint) from None

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[Connection]:
        try:
            with self._connection.transaction():
                self._connection.execute(f"SET TRANSACTION {mode}; {_SETTINGS}")
                yield self._connection
        except psycopg.Error as error:
            raise _failure(self.location, error) from None

    def read(self) -> AbstractContextManager[Connection]:
        """One snapshot."""
        return self._transaction("ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def write(self) -> AbstractContextManager[Connection]:
        """Whatever the server's default: a writer must see what those before it committed."""
        return self._transaction("ISOLATION LEVEL READ COMMITTED")

    def close(self) -> None:
        self._connection.close()


def one(sql: Connection, query: str, *values: object) -> Any:
    """The first row, or None."""
    return sql.execute(query, values or None).fetchone()
