"""Set the server's schema up, bring it up to date, and refuse one that is newer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from psycopg import errors

from vecmem.core.errors import VecmemError
from vecmem.sync.postgres.server import Connection, Server, one
from vecmem.text.safe import one_line

STEPS = [Path(__file__).with_name("schema-1.sql")]
"""Step n takes a server from version n to n + 1. All that are due run in one transaction."""

_OLDEST_SERVER, _OLDEST_PGVECTOR = 14, (0, 8)  # SQL function bodies; iterative index scans
_SET_UP_LOCK = 0x76636D6D  # "vcmm"
_PGVECTOR = """
    SELECT extnamespace::regnamespace::text AS schema, extversion AS version
    FROM pg_extension WHERE extname = 'vector'"""
# A catalogue's rows are read afresh by each statement, which `to_regclass` does not promise.
_IS_SET_UP = """
    SELECT relowner::regrole::text AS owner, pg_has_role(relowner, 'USAGE') AS is_mine
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = 'vecmem' AND relname = 'settings'"""


@dataclass(frozen=True)
class Settings:
    """What holds for the whole database. schema-1.sql explains the columns."""

    pgvector: str  # the schema that holds it, quoted
    model: str | None
    model_name: str | None
    resends: int

    def other_model(self, location: str, consequence: str) -> str:
        theirs = one_line(self.model_name or self.model or "none yet", 100)
        return (
            f"{location} indexes the vectors of another embedding model ({theirs}), so"
            f" `recall --remote` {consequence}: `vecmem model use` switches yours"
        )


def _refuse_newer(version: int, location: str) -> None:
    if version > len(STEPS):
        raise VecmemError(
            "newer_format",
            f"{location} has version {version} of the schema, and this vecmem knows {len(STEPS)}",
            "upgrade vecmem; your changes wait until then",
        )


def _version(sql: Connection, location: str) -> int:
    if not one(sql, _IS_SET_UP):
        return 0
    version: int = one(sql, "SELECT version FROM vecmem.settings").version
    _refuse_newer(version, location)
    return version


def _require_fit(sql: Connection, location: str) -> None:
    if (major := sql.info.server_version // 10_000) < _OLDEST_SERVER:
        message = f"{location} runs PostgreSQL {major}, and vecmem needs {_OLDEST_SERVER} or later"
        raise VecmemError("remote_error", message, "upgrade the server")
    if (encoding := sql.info.parameter_status("server_encoding")) != "UTF8":
        message = f"{location} is encoded in {encoding}, which cannot hold every text"
        raise VecmemError("remote_error", message, "create the database with ENCODING 'UTF8'")


def _pgvector(sql: Connection, location: str) -> str:
    """Its schema. It is created if the role may do that."""
    if not one(sql, _PGVECTOR):
        if not one(sql, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            message = f"the pgvector extension is not installed on the server of {location}"
            hint = "install pgvector 0.8 or later there, or allow it in the provider's settings"
            raise VecmemError("missing_extension", message, hint)
        try:
            sql.execute("CREATE EXTENSION vector SCHEMA public")
        except errors.InsufficientPrivilege:
            message = f"the pgvector extension is not enabled in {location}"
            hint = "have an administrator run `CREATE EXTENSION vector` in that database"
            raise VecmemError("missing_extension", message, hint) from None
    found = one(sql, _PGVECTOR)
    if tuple(map(int, found.version.split(".")[:2])) < _OLDEST_PGVECTOR:
        message = f"{location} has pgvector {found.version}, and vecmem needs 0.8 or later"
        hint = "have an administrator install it and run `ALTER EXTENSION vector UPDATE`"
        raise VecmemError("missing_extension", message, hint)
    return str(found.schema)


def _migrate(sql: Connection, location: str) -> None:
    sql.execute("SELECT pg_advisory_xact_lock(%s)", [_SET_UP_LOCK])
    if (version := _version(sql, location)) == len(STEPS):
        return
    if version and not (schema := one(sql, _IS_SET_UP)).is_mine:
        message = (
            f"{location} has version {version} of the schema, and this vecmem needs {len(STEPS)}"
        )
        raise VecmemError("older_format", message, f"it is upgraded when {schema.owner} next syncs")
    _require_fit(sql, location)
    pgvector = _pgvector(sql, location)
    try:
        if not one(sql, "SELECT 1 FROM pg_namespace WHERE nspname = 'vecmem'"):
            sql.execute("CREATE SCHEMA vecmem")
        for step in STEPS[version:]:
            sql.execute(step.read_text(encoding="utf-8").replace("@vector@", pgvector))
    except errors.InsufficientPrivilege:
        message = f"{location} has no vecmem schema yet, and {sql.info.user} may not create it"
        hint = "have the database's owner run `vecmem remote add` first"
        raise VecmemError("forbidden", message, hint) from None
    sql.execute("UPDATE vecmem.settings SET version = %s", [len(STEPS)])


def settings(sql: Connection, location: str) -> Settings:
    """The schema may have been upgraded since this connection was opened."""
    row = one(sql, f"SELECT settings.*, schema FROM vecmem.settings, ({_PGVECTOR}) found")
    _refuse_newer(row.version, location)
    return Settings(row.schema, row.model, row.model_name, row.resends)


def make_ready(server: Server, *, set_up: bool) -> None:
    """Only `set_up` makes a schema where there is none."""
    with server.read() as sql:
        version = _version(sql, server.location)
        if version and not one(sql, _PGVECTOR):
            message = f"the pgvector extension has been dropped from {server.location}"
            raise VecmemError("missing_extension", message, "ask whoever runs the server")
    if not (version or set_up):
        hint = "remove the remote and add it again, which sets the schema up"
        raise VecmemError("not_found", f"{server.location} has no vecmem schema", hint)
    if version < len(STEPS):
        with server.write() as sql:
            _migrate(sql, server.location)
