"""What each role can do with SQL of its own, as in `psql`."""

import os
from contextlib import suppress
from dataclasses import replace

import pytest
from psycopg import errors

from tests.postgres.changes import gone, note, pulled, texts
from tests.postgres.hub import TABLES
from vecmem import VecmemError
from vecmem.sync.seam import LAST_EPOCH, Event

pytestmark = pytest.mark.postgres

VIEWS = ("access", "readable_changes", "readable_notes", "readable_passages")
FACT = "The staging database listens on port 5433."
ADD_CHANGE = """INSERT INTO vecmem.changes (project, uid, event, epoch, format, body)
    VALUES (%s, %s, 'memory', 0, 1, '{"text": "typed in"}')"""
ADD_PASSAGE = """INSERT INTO vecmem.passages (note, project, start, stop, is_cue, terms)
    VALUES (1, %s, 0, 0, false, 'typed')"""


@pytest.fixture
def fact(team):
    change = note(FACT)
    team[0].push([change])
    return change


@pytest.fixture
def project(hub, fact):
    return hub.as_superuser("SELECT project FROM vecmem.notes")[0][0]


def rows_of(hub):
    return {
        table: sorted(hub.as_superuser(f"SELECT t::text FROM vecmem.{table} t"))
        for table in (*TABLES, "settings")
    }


def every_write(hub, project, uid):
    """An INSERT, DELETE and TRUNCATE of each table, an UPDATE of each column, and each function."""
    columns = hub.as_superuser(
        "SELECT table_name, column_name FROM information_schema.columns"
        " WHERE table_schema = 'vecmem' AND table_name = ANY(%s) AND is_identity = 'NO'",
        [[*TABLES, "settings"]],
    )
    for table in {table for table, _ in columns}:
        yield f"INSERT INTO vecmem.{table} DEFAULT VALUES"
        yield f"DELETE FROM vecmem.{table}"
        yield f"TRUNCATE vecmem.{table} CASCADE"
        yield f"ALTER TABLE vecmem.{table} DISABLE ROW LEVEL SECURITY"
    for table, column in columns:
        yield f"UPDATE vecmem.{table} SET {column} = DEFAULT"
    uid = f"'\\x{uid.hex()}'"
    yield ADD_CHANGE % (project, uid)
    yield "UPDATE vecmem.notes SET text = 'typed in'"
    yield "UPDATE vecmem.members SET level = 'owner'"
    yield f"INSERT INTO vecmem.members VALUES ({project}, current_user::text::regrole, 'owner')"
    yield ADD_PASSAGE % project
    yield f"SELECT vecmem.erase({project}, {uid}, 5)"
    yield "SELECT vecmem.switch_model('mine', 'mine', 3)"
    yield "SELECT vecmem.adopt_model('mine', 'mine', 3)"
    yield "SELECT nextval('vecmem.positions')"


def test_the_tests_know_every_table_and_each_has_row_level_security(hub):
    found = hub.as_superuser(
        "SELECT tablename, rowsecurity FROM pg_tables WHERE schemaname = 'vecmem'"
    )
    assert dict(found) == dict.fromkeys(TABLES, True) | {"settings": False}
    views = hub.as_superuser("SELECT viewname FROM pg_views WHERE schemaname = 'vecmem'")
    assert sorted(views) == [(view,) for view in VIEWS]


@pytest.mark.parametrize("person", ["rita", "otto"])
def test_neither_a_reader_nor_an_outsider_can_write(hub, fact, project, person):
    before = rows_of(hub)
    with hub.sql(person) as sql:
        for statement in every_write(hub, project, fact.uid):
            try:
                assert sql.execute(statement).rowcount == 0, statement
            except errors.InsufficientPrivilege:
                continue
    assert rows_of(hub) == before


def test_owning_another_project_gives_no_way_into_this_one(hub, join, fact, project):
    join("otto", "example.org/otto/own").push([note("Otto's own note.")])
    with hub.sql("otto") as sql:
        (own,) = sql.execute("SELECT project FROM vecmem.access").fetchone()
        for statement in (
            ADD_CHANGE % (project, f"'\\x{fact.uid.hex()}'"),
            f"INSERT INTO vecmem.members VALUES ({project}, current_user::text::regrole, 'reader')",
            f"UPDATE vecmem.members SET project = {project}",
            f"UPDATE vecmem.notes SET project = {project}",
            ADD_PASSAGE % own,
        ):
            with pytest.raises(errors.InsufficientPrivilege):
                sql.execute(statement)
        assert sql.execute("SELECT text FROM vecmem.readable_notes").fetchall() == [
            ("Otto's own note.",)
        ]
        holders = "SELECT cardinality(passages) FROM vecmem.holders('{otto,port}', %s, 9)"
        assert sql.execute(holders, [[own, project]]).fetchall() == [(1,), (0,)]


def test_an_outsider_reads_no_row_even_after_adding_the_remote(hub, join, fact):
    outsider = join("otto")
    assert "is not a member" in outsider.notices[0]
    with pytest.raises(VecmemError, match="is not a member") as refused:
        pulled(outsider)
    assert refused.value.code == "forbidden"
    hub.as_superuser("ANALYZE")
    with hub.sql("otto") as sql:
        for table in (*TABLES, *VIEWS):
            with suppress(errors.InsufficientPrivilege):
                assert sql.execute(f"SELECT FROM vecmem.{table}").rowcount == 0, table
        sampled = (
            "SELECT tablename FROM pg_stats WHERE schemaname = 'vecmem' AND tablename <> 'settings'"
        )
        assert sql.execute(sampled).fetchall() == []


def test_a_reader_pulls_and_is_refused_a_push(team, fact):
    reader = team[2]
    assert texts(reader) == [FACT]
    assert not reader.access.may_write
    with pytest.raises(VecmemError, match="may not write") as refused:
        reader.push([note("Mine.")])
    assert refused.value.code == "forbidden"


def test_an_author_cannot_be_forged(hub, team, fact, project):
    olga, will = hub.role("olga"), hub.role("will")
    team[1].push([note("Said by Will.", claims=olga)])
    with hub.sql("will") as sql:
        sql.execute(ADD_CHANGE, [project, os.urandom(16)])
        for statement in (
            f"INSERT INTO vecmem.changes (project, uid, event, epoch, format, body, writer)"
            f" VALUES ({project}, '\\x{'00' * 16}', 'memory', 0, 1, '{{}}', '{olga}')",
            f"UPDATE vecmem.changes SET writer = '{olga}'",
            "UPDATE vecmem.changes SET body = '{}'",
            "DELETE FROM vecmem.changes",
            f"UPDATE vecmem.notes SET author = '{olga}'",
            f"UPDATE vecmem.memories SET owner = '{will}'",
            f"SET ROLE {olga}",
            f"SELECT set_config('role', '{olga}', false)",
        ):
            with pytest.raises(errors.InsufficientPrivilege):
                sql.execute(statement)
        sql.execute(
            "UPDATE vecmem.notes SET text = 'Words put in her mouth.' WHERE uid = %s", [fact.uid]
        )
    changes, _ = pulled(team[2])
    assert [(each.writer, each.owner, each.by_moderator) for each in changes] == [
        (olga, olga, True),
        (will, will, False),
        (will, will, False),
    ]
    assert hub.as_superuser("SELECT DISTINCT author FROM vecmem.notes") == [(will,)]


def test_a_teammate_may_edit_a_memory_but_not_hide_withdraw_or_erase_it(hub, team, fact):
    _, writer, reader = team
    writer.push([gone(fact, Event.PURGED, LAST_EPOCH), gone(fact, Event.WITHDRAWN, 0)])
    writer.push([note("In an epoch of my own.", fact.uid, epoch=9, version="9")])
    writer.erase({fact.uid: LAST_EPOCH})
    writer.push([note("Port 5434.", fact.uid, version="2", hidden=True)])
    changes, _ = pulled(reader)
    assert [(each.body["text"], each.owner) for each in changes] == [
        (FACT, hub.role("olga")),
        ("Port 5434.", hub.role("olga")),
    ]
    assert hub.as_superuser("SELECT text, hidden FROM vecmem.notes") == [("Port 5434.", False)]


def test_a_memory_keeps_its_owner_when_a_teammates_copy_comes_first(hub, team):
    owner, writer, reader = team
    wills = replace(note("Sent again after a restore."), owner=hub.role("will"))
    owner.push([wills])
    assert [(c.writer, c.owner) for c in pulled(reader)[0]] == [(hub.role("olga"), wills.owner)]
    writer.push([gone(wills, Event.WITHDRAWN, 1)])
    assert b"restore" not in hub.everything()


def test_a_persons_own_memories_are_theirs_alone(hub, join, team):
    own = join("will", None)
    own.push([note("My own.")])
    assert texts(join("will", None)) == ["My own."]
    assert texts(join("olga", None)) == []
    with pytest.raises(VecmemError, match="yours alone"):
        own.grant(hub.role("olga"), "reader")
    with hub.sql("will") as sql, pytest.raises(errors.InsufficientPrivilege):
        sql.execute(
            "INSERT INTO vecmem.members SELECT key, %s::regrole, 'reader'"
            " FROM vecmem.projects WHERE person IS NOT NULL",
            [hub.role("olga")],
        )


def test_a_group_gives_access_and_its_members_write_under_their_own_names(hub, join, team):
    group, gina = hub.role("engineers"), hub.role("gina")
    hub.as_superuser(f"GRANT {group} TO {gina}")
    team[0].grant(group, "writer")
    member = join("gina")
    member.push([note("From the group.")])
    assert [change.writer for change in pulled(team[2])[0]] == [gina]
    hub.as_superuser(f"REVOKE {group} FROM {gina}")
    with pytest.raises(VecmemError, match="is not a member"):
        pulled(member)


def test_only_an_owner_grants_and_a_project_keeps_one(hub, team):
    owner, writer, reader = team
    olga, will, rita = map(hub.role, ("olga", "will", "rita"))
    assert reader.members() == {olga: "owner", will: "writer", rita: "reader"}
    for attempt, message in (
        (lambda: writer.grant(will, "owner"), "only an owner"),
        (lambda: writer.revoke(rita), "only an owner"),
        (lambda: owner.revoke(olga), "only owner"),
        (lambda: owner.grant(olga, "reader"), "only owner"),
        (lambda: owner.grant('nobody"; DROP TABLE vecmem.notes; --', "reader"), "has no role"),
        (lambda: owner.revoke(hub.role("otto")), "is not a member"),
    ):
        with pytest.raises(VecmemError, match=message):
            attempt()
    owner.grant(will, "owner")
    writer.revoke(olga)
    assert reader.members() == {will: "owner", rita: "reader"}
    with pytest.raises(VecmemError, match="may not write"):
        owner.push([note("After I left.")])


def test_a_new_role_does_not_inherit_from_a_dropped_one_of_its_name(hub, join, team, fact):
    rita = hub.role("rita")
    team[2].close()
    hub.as_superuser(f"DROP ROLE {rita}; CREATE ROLE {rita} LOGIN PASSWORD '{hub.passwords[rita]}'")
    with pytest.raises(VecmemError, match="is not a member"):
        pulled(join("rita"))
    assert rita not in team[0].members()


def test_a_role_may_have_any_name(hub, join, team):
    team[0].grant(hub.role("Ann.Lee"), "writer")
    join("Ann.Lee").push([note("Hello.")])
    join("Ann.Lee", None).push([note("Mine.")])
    assert [change.writer for change in pulled(team[2])[0]] == [hub.role("Ann.Lee")]


def plan_run(sql, query):
    """What EXPLAIN ANALYZE counts, which includes the rows that a policy hides."""
    try:
        options = "ANALYZE, COSTS off, TIMING off, SUMMARY off, BUFFERS off"
        return [line for (line,) in sql.execute(f"EXPLAIN ({options}) {query}")]
    except errors.InsufficientPrivilege:
        return []


def test_explain_does_not_tell_an_outsider_whether_a_guess_at_a_text_is_right(hub, join, fact):
    join("otto", "example.org/otto/own")
    columns = hub.as_superuser(
        "SELECT table_name, column_name, data_type FROM information_schema.columns"
        " WHERE table_schema = 'vecmem' AND column_name = ANY(%s)",
        [["body", "id", "project_name", "tags", "cues", "title", "text", "terms", "term"]],
    )
    assert len(columns) == 17
    hub.as_superuser("UPDATE vecmem.notes SET tags = '{a}', cues = '{a}', project_name = 'a'")
    with hub.sql("otto") as sql:
        sql.execute("SET enable_seqscan = off")
        for table, column, kind in columns:
            value = f"{column}[1]" if kind == "ARRAY" else column
            guess = f"SELECT FROM vecmem.{table} WHERE {value} {{}} '' AND {value} <> (SELECT '?')"
            right, wrong = (plan_run(sql, guess.format(sign)) for sign in "><")
            assert [line.replace(" > ", " < ") for line in right] == wrong, (table, column)
