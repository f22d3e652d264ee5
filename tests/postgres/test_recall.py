"""`recall --remote`, through the library, the command and the agent's tool."""

import json
from contextlib import ExitStack

import pytest

from tests.benchmarks.datasets import agent_notes
from tests.conftest import bytes_under, git, ids, make_repository, model_variant, relevant
from tests.postgres.hub import TABLES
from vecmem import Vecmem, VecmemError
from vecmem_adapters.mcp.tools import call

pytestmark = pytest.mark.postgres

TLS = (
    "The x509 unknown authority error means that the corporate CA bundle is missing from the image."
)
QUESTION = "who else hit this TLS certificate error?"
RUNBOOK = "# Failover\n\n" + "\n\n".join(
    [
        f"Step {n}: check that dashboard number {n} is green before you go on to the next."
        for n in range(20)
    ]
    + ["Last, promote the replica with pg_ctl promote."]
)


@pytest.fixture
def person(hub, tmp_path):
    """Someone's store, in their clone of a repository, with the server as the remote `team`."""

    def open_store(name, repository="api", model=None):
        clone = make_repository(tmp_path / name / repository)
        git(clone, "remote", "add", "origin", f"git@example.org:acme/{repository}.git")
        memory = stack.enter_context(
            Vecmem(tmp_path / name / f"{repository}-home", cwd=clone, model=model)
        )
        memory.add_remote("team", hub.location(name), "team", all_notes=True)
        return memory

    with ExitStack() as stack:
        yield open_store


@pytest.fixture
def ann(hub, person):
    """She owns the project `api`, which Bob may read."""
    memory = person("ann")
    memory.grant("team", hub.role("bob"), "reader")
    memory.store(TLS, "ca-bundle", tags="Docker", cues=["zscaler"], created_at="2026-01-05")
    memory.store(RUNBOOK, "failover", kind="procedural", created_at="2026-02-05")
    assert memory.sync().pushed == 2
    return memory


@pytest.fixture
def bob(ann, person):
    """He works on another project, and has never pulled hers."""
    return person("bob", "web")


def test_it_finds_a_note_of_any_readable_project_and_copies_nothing(hub, bob):
    hits = bob.recall(QUESTION, remote="team")
    assert relevant(hits) == ["ca-bundle"]
    hit = hits[0]
    assert (hit.text, hit.project, hit.author, hit.remote) == (TLS, "api", hub.role("ann"), "team")
    assert (hits.mode, hits.credited) == ("hybrid", [])
    assert relevant(bob.recall("a recipe for pancakes", remote="team")) == []
    assert relevant(bob.recall("zscaler", remote="team")) == ["ca-bundle"]
    assert b"authority" not in bytes_under(bob.home)


def test_it_finds_only_what_the_role_may_read(hub, ann, bob, person):
    for name in ("otto", "admin"):  # the schema's owner is not bound by row-level security
        assert person(name, name).recall(QUESTION, remote="team") == []
    with pytest.raises(VecmemError, match="is not a member"):
        person("oscar").recall(QUESTION, remote="team")
    assert bob.recall(QUESTION, remote="team")
    ann.revoke("team", hub.role("bob"))
    assert bob.recall(QUESTION, remote="team") == []


def test_own_notes_are_found_through_an_own_remote_only_and_sealed_ones_never(hub, ann, bob):
    ann.add_remote("own", hub.location("ann"), "mine")
    ann.store("My dentist is Dr Okafor.", "dentist", privacy="P2", project=None)
    ann.store("My dentist's door code is seven.", "door", privacy="P1", project=None)
    assert ann.sync().ok
    own = ann.recall("dentist", 10, remote="own")
    assert sorted(ids(own)) == ["ca-bundle", "dentist", "failover"]
    assert (own[0].id, own[0].project, own[0].privacy, own[0].author) == (
        "dentist",
        None,
        "P2",
        None,
    )
    for memory in (ann, bob):
        assert "dentist" not in ids(memory.recall("dentist", remote="team"))


def test_it_follows_edits_forgets_withdrawals_and_purges(hub, ann, bob):
    def found():
        assert ann.sync().ok
        return {hit.id: hit.text for hit in bob.recall(QUESTION, remote="team")}

    ann.store("TLS errors come from the proxy now.", "ca-bundle")
    assert found()["ca-bundle"] == "TLS errors come from the proxy now."
    ann.forget("ca-bundle")
    assert "ca-bundle" not in found()
    ann.forget("ca-bundle", undo=True)
    assert "ca-bundle" in found()
    ann.share("ca-bundle", undo=True)
    ann.purge("failover")
    assert found() == {}
    assert not any(word in hub.everything() for word in (b"proxy", b"x509", b"promot"))


def test_what_a_teammate_forgets_is_hidden_from_them_alone(ann, person):
    bob = person("bob")
    bob.sync()
    bob.forget("ca-bundle")
    assert ids(bob.recall(QUESTION, remote="team")) == ["failover"]
    assert relevant(ann.recall(QUESTION, remote="team")) == ["ca-bundle"]


def test_filters_narrow_it_and_those_that_cannot_are_refused(bob):
    def found(**filters):
        return ids(bob.recall(QUESTION, remote="team", **filters))

    assert found(kind="procedural") == found(since="2026-02-01") == ["failover"]
    assert found(tags="docker") == found(until="2026-02-01") == ["ca-bundle"]
    assert found(project="api") == found(all_projects=True) == ["ca-bundle", "failover"]
    assert found(project="web") == found(tags="docker,other") == []
    for filters in ({"speaker": "ann"}, {"history": True}, {"project": None}, {"rerank": True}):
        with pytest.raises(VecmemError, match="does not apply"):
            found(**filters)
    with pytest.raises(VecmemError, match="no team's project 'nope'"):
        found(project="nope")


@pytest.mark.parametrize(
    "query", ["'; DROP TABLE vecmem.notes; -- %s", '{"a",\\}', "???", "인증서 오류", "word " * 9000]
)
def test_any_query_is_only_text(bob, query):
    assert len(bob.recall(query, remote="team")) == 2


@pytest.mark.parametrize("exact_up_to", [0, 10_000], ids=["by the index", "exactly"])
def test_it_ranks_as_a_local_recall_does(person, monkeypatch, exact_up_to):
    monkeypatch.setattr("vecmem.sync.postgres.search.EXACT_UP_TO", exact_up_to)
    ann = person("ann")
    ann.import_records(record | {"pinned": False} for record in agent_notes("memories"))
    ann.share(ids(ann.list()))
    ann.sync()
    queries = [each["query"] for each in agent_notes("queries")[::4]]
    pairs = [(ann.recall(q, reinforce=False), ann.recall(q, remote="team")) for q in queries]
    assert sum(here[0].id == there[0].id for here, there in pairs) >= 0.95 * len(pairs)
    assert sum(here[0].relevant == there[0].relevant for here, there in pairs) >= 0.95 * len(pairs)


def test_another_model_searches_by_keyword_and_is_told(ann, person, model_folder, tmp_path):
    other = person("ann", "web", model=str(model_variant(model_folder, tmp_path, "cls_token")))
    other.store("Webpack needs four gigabytes.", "webpack")
    assert any("another embedding model (default)" in notice for notice in other.sync().notices)
    hits = other.recall("x509", remote="team")
    assert (ids(hits), hits.mode) == (["ca-bundle"], "keyword")
    assert "another embedding model" in hits.notices[0]
    assert ids(ann.recall("webpack", remote="team"))[0] == "webpack"


def test_without_a_model_it_searches_by_keyword(bob, no_model):
    no_model()
    with Vecmem(bob.home, cwd=bob.cwd) as offline:
        hits = offline.recall("x509 error", remote="team")
    assert (ids(hits), hits.mode) == (["ca-bundle"], "keyword")


def test_a_secret_that_was_typed_in_by_sql_is_masked(hub, bob):
    secret = "ghp_" + "aB3dE5fG7h" * 3 + "123456"
    with hub.sql("ann") as sql:
        sql.execute("UPDATE vecmem.notes SET text = %s, title = %s", [f"{secret} {TLS}", secret])
    assert secret not in call(bob, "recall", {"query": QUESTION, "remote": "team"})


def test_its_connection_lingers_and_is_replaced_if_it_was_cut(hub, bob):
    sessions = f"FROM pg_stat_activity WHERE usename = '{hub.role('bob')}' AND query = 'COMMIT'"
    bob.recall(QUESTION, remote="team")
    first = hub.as_superuser(f"SELECT pid {sessions}")
    bob.recall(QUESTION, remote="team")
    assert hub.as_superuser(f"SELECT pid {sessions}") == first != []
    hub.as_superuser(f"SELECT pg_terminate_backend(pid, 5000) {sessions}")
    assert relevant(bob.recall(QUESTION, remote="team")) == ["ca-bundle"]


def test_the_command_and_the_tool_name_the_author_and_give_all_of_a_long_note(
    hub, bob, cli, monkeypatch
):
    monkeypatch.chdir(bob.cwd)
    words = "recall", "promote the replica", "--remote", "team", "--home", bob.home
    shown = cli(*words).out
    assert f"| api | by {hub.role('ann')}" in shown
    assert "pg_ctl promote" in shown
    assert "vecmem show" not in shown
    assert cli(*words, "--json").json["results"][0]["text"] == RUNBOOK

    assert json.loads(call(bob, "status", {}))["searchable_remotes"] == ["team"]
    asked = {"query": "promote the replica", "remote": "team", "history": False, "tags": []}
    hit = json.loads(call(bob, "recall", asked))["results"][0]
    assert (hit["text"], hit["author"], hit["remote"]) == (RUNBOOK, hub.role("ann"), "team")
    assert json.loads(call(bob, "recall", asked | {"remote": ""}))["results"] == []


def test_a_password_is_never_stored_or_printed(hub, cli, home):
    role = hub.role("ann")
    password = hub.passwords[role]
    added = cli("remote", "add", "db", hub.location("ann").replace("@", f":{password}@"), "--mine")
    assert added.code == 0
    assert "password" in added.err
    cli("store", "A note.")
    hub.passfile.write_text(f"*:*:*:{role}:not-{password}\n")
    commands = (["sync"], ["recall", "note", "--remote", "db"], ["status"], ["remote", "list"])
    ran = [added, *(cli(*words, *form) for words in commands for form in ([], ["--json"]))]
    assert "refused the password" in ran[1].out + ran[1].err
    assert ran[4].json["error"] == "wrong_password"
    assert password not in repr(ran)
    assert password.encode() not in bytes_under(home)


def test_clients_mend_a_server_that_was_restored_from_an_older_backup(hub, ann, bob):
    hub.as_superuser(
        "CREATE SCHEMA backup;"
        + "".join(f"CREATE TABLE backup.{t} AS TABLE vecmem.{t};" for t in TABLES)
    )
    ann.purge("ca-bundle")
    ann.store("TLS errors come from the proxy now.", "proxy")
    ann.sync()
    restored = (f"INSERT INTO vecmem.{t} OVERRIDING SYSTEM VALUE TABLE backup.{t};" for t in TABLES)
    hub.fresh().as_superuser("SET session_replication_role = replica;" + "".join(restored))
    assert "ca-bundle" in ids(bob.recall(QUESTION, remote="team"))

    assert ann.sync().ok
    assert ids(bob.recall(QUESTION, remote="team")) == ["proxy", "failover"]
    assert "ca-bundle" not in ids(ann.list())
    assert b"x509" not in hub.everything()
