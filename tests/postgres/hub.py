"""A database of its own for one test, set up as a managed server's would be: by no superuser."""

import secrets
from contextlib import closing

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.postgres.server import running
from vecmem.sync import postgres
from vecmem.sync.seam import Audience, Space

TABLES = ("projects", "aliases", "members", "memories", "changes", "notes", "passages", "words")


class PostgresHub:
    """Each person is a role with a password, which libpq finds in a password file.

    `admin` owns the database and the schema, and is in no team.
    """

    def __init__(self, superuser, folder):
        self._superuser = superuser
        self._prefix = self.database = f"vecmem_{secrets.token_hex(4)}"
        server = conninfo_to_dict(superuser)
        self._host = f"{server['host']}:{server.get('port', 5432)}"
        self.passwords = {}
        self.passfile = folder / f"{self._prefix}.pgpass"
        self.passfile.touch(0o600)
        with psycopg.connect(superuser, autocommit=True) as sql:
            owner = self.role("admin")
            sql.execute(
                f"CREATE DATABASE {self.database} OWNER {owner} ENCODING 'UTF8' TEMPLATE template0"
            )

    def set_up(self):
        self.as_superuser("CREATE EXTENSION vector")
        own = Space(Audience.MINE, "replica", "admin")
        postgres.connect(self.location("admin"), own, set_up=True).close()

    def fresh(self):
        """Empty again, which is quicker than a new database."""
        self.as_superuser("TRUNCATE vecmem.projects, vecmem.words CASCADE")
        return self

    def role(self, person):
        """The role's name. Roles belong to the whole server, so each test's have a prefix."""
        role = f"{self._prefix}_{person}"
        if role not in self.passwords:
            password = self.passwords[role] = f"pw{secrets.token_hex(8)}"
            with psycopg.connect(self._superuser, autocommit=True) as sql:
                sql.execute(f"""CREATE ROLE "{role}" LOGIN PASSWORD '{password}'""")
            with self.passfile.open("a") as file:
                file.write(f"*:*:*:{role}:{password}\n")
        return role

    def location(self, person, audience=None):
        return f"postgresql://{self.role(person)}@{self._host}/{self.database}"

    def admit(self, vecmem, remote, person, level="writer"):
        vecmem.grant(remote, self.role(person), level)

    def sql(self, person):
        """A connection such as `psql` would give that person."""
        return psycopg.connect(self.location(person), autocommit=True)

    def superuser(self):
        return psycopg.connect(self._superuser, dbname=self.database, autocommit=True)

    def as_superuser(self, query, values=None):
        with self.superuser() as sql:
            found = sql.execute(query, values)
            return found.fetchall() if found.description else None

    def everything(self):
        """Every row of every table, and the planner's samples of them."""
        self.as_superuser("ANALYZE " + ", ".join(f"vecmem.{table}" for table in TABLES))
        tables = [f"vecmem.{table}" for table in TABLES] + ["pg_stats WHERE schemaname = 'vecmem'"]
        query = " UNION ALL ".join(
            f"SELECT t::text FROM (SELECT * FROM {table}) t" for table in tables
        )
        return "\n".join(row for (row,) in self.as_superuser(query)).encode()

    def close(self):
        with psycopg.connect(self._superuser, autocommit=True) as sql:
            sql.execute(f"DROP DATABASE {self.database} WITH (FORCE)")
            for role in self.passwords:
                sql.execute(f'DROP ROLE IF EXISTS "{role}"')


@pytest.fixture(scope="session")
def superuser():
    with running() as url:
        yield url


@pytest.fixture
def postgres_hub(superuser, tmp_path, monkeypatch):
    with closing(PostgresHub(superuser, tmp_path)) as hub:
        monkeypatch.setenv("PGPASSFILE", str(hub.passfile))
        hub.set_up()
        yield hub
