import json
import stat
from contextlib import closing
from hashlib import sha256

import keyring
import pytest
from keyring.backend import KeyringBackend

from tests.conftest import bytes_under, ids
from vecmem import Vecmem, VecmemError, to_json
from vecmem.store.database import connect
from vecmem.text.personal import mask_personal
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

FIRST, SECOND = (
    "The xylophrax clinic visit is on Monday.",
    "My blorptastic doctor changed the medicine.",
)
EXTRAS = {"tags": ["qwibble"], "source": "vorpal.md", "source_key": "frumious#1"}
CANARIES = (b"xylophrax", b"blorptast", b"qwibble", b"vorpal", b"frumious")
TOKEN = "ghp_" + sha256(b"made up").hexdigest()[:36]


@pytest.fixture
def key_file(tmp_path):
    return tmp_path / "user/.config/vecmem/key"


def assert_unreadable(home):
    remains = bytes_under(home)
    assert [canary for canary in CANARIES if canary in remains.lower()] == []
    for text in (FIRST, SECOND):
        assert Embedder(locate("default")).embed([text])[0].tobytes()[:24] not in remains


@pytest.mark.parametrize("level", ["P0", "P1"])
def test_nothing_readable_reaches_the_home(clock, notes, home, level):
    steps = (
        lambda: notes.store(FIRST, "health", privacy=level, **EXTRAS),
        lambda: notes.store(FIRST.replace("Monday", "Friday"), "rival", privacy=level),
        lambda: notes.store(SECOND, "health", private=True),
        lambda: notes.recall("blorptastic doctor", private=True),
        lambda: notes.hot_context("blorptastic doctor", session="s"),
        lambda: (clock.advance(400), notes.prune()),
        lambda: notes.set_privacy("health", "P1" if level == "P0" else "P0", private=True),
        lambda: notes.backup(home / "backup.zip"),
        lambda: notes.check(repair=True),
        lambda: notes.purge("health", private=True),
    )
    for step in steps:
        step()
        assert_unreadable(home)
    assert notes.check().ok
    assert (
        notes.import_records(
            [{"text": FIRST}, {"text": "Edited.", "source_key": "frumious#1"}]
        ).imported
        == 0
    )


@pytest.mark.parametrize("how", ["command", "store", "import"])
def test_raising_the_level_removes_the_plain_traces(clock, notes, home, how):
    notes.store(FIRST, "health", **EXTRAS)
    notes.store(SECOND, "health")
    clock.advance(400)
    notes.prune()
    assert b"blorptastic" in bytes_under(home)
    {
        "command": lambda: notes.set_privacy("health", "p1"),
        "store": lambda: notes.store(SECOND, "health", privacy="P1"),
        "import": lambda: notes.import_records([{"id": "health", "text": SECOND, "privacy": "P1"}]),
    }[how]()
    assert_unreadable(home)
    assert notes.recall("physician prescription")[0].id == "health"
    assert notes.import_records([{"id": "health", "text": SECOND, "privacy": "P3"}]).imported == 0
    notes.set_privacy("health", "P3")
    shown = notes.show("health")
    assert shown.history[0].text == FIRST
    assert shown.tags == ("qwibble",)
    assert shown.place == "hot"
    assert notes.check().ok


def test_encrypted_memories_are_found_by_meaning_keyword_and_tag(notes):
    notes.store(SECOND, "health", privacy="P1", tags="qwibble")
    assert [notes.recall(query)[0].id for query in ("physician prescription", "blorptastic")] == [
        "health"
    ] * 2
    assert (
        ids(notes.list(tags="qwibble"))
        == ids(notes.recall("anything", tags="qwibble"))
        == ["health"]
    )
    assert notes.list(tags="other") == []
    assert notes.store(SECOND, privacy="P1").id == notes.store(SECOND).id != "health"
    assert notes.status().vectors["sealed"] == 2


def test_p0_is_read_only_with_private(clock, memory, cli):
    memory.store("The xylophrax port is 8080.", "secret", privacy="P0", tags="qwibble")
    line = "store", "The xylophrax port is 9090.", "--id", "plain", "--json"
    assert cli(*line).json["contradiction_warnings"] == []
    assert cli(*line, "--private").json["contradiction_warnings"][0]["id"] == "secret"
    memory.handoff("Done.", ids=["secret"])
    clock.advance(85)
    lines = (
        "recall port",
        "list",
        "show secret",
        "status",
        "conflicts",
        "conflicts --scan",
        "export",
        "keep secret",
        "hot-context",
        "used secret",
    )
    for line in (*lines, "export --include-sensitive"):
        for output in (cli(*line.split()), cli(*line.split(), "--json")):
            assert (output.code, "8080" in output.out + output.err, "qwibble" in output.out) == (
                0,
                False,
                False,
            ), line
    assert b"8080" not in bytes_under(memory.cwd)
    for line in ("recall port --history", "list --history", "show secret"):
        assert "8080" in cli(*line.split(), "--private").out
    with pytest.raises(VecmemError, match="P0"):
        memory.store("#keep_forever", "secret", privacy="P3")


def test_p1_is_injected_only_if_the_configuration_allows_and_p0_never(memory, home):
    for level in ("P0", "P1"):
        memory.store(f"{level}: {SECOND}", level, privacy=level, pinned=True)
    assert memory.hot_context().ids == memory.hot_context(SECOND).ids == []
    (home / "config.toml").write_text("inject_sensitive = true")
    assert memory.hot_context().ids == memory.hot_context(SECOND).ids == ["P1"]


def test_the_key_is_made_once_in_a_private_file_outside_the_home(memory, key_file):
    memory.store("Plain.")
    assert not key_file.exists()
    (told,) = memory.store(FIRST, privacy="P1").notices
    assert str(key_file) in told
    assert "backup" in told
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert memory.store(SECOND, privacy="P1").notices == []


def test_the_system_keyring_is_preferred(memory, home, key_file):
    class Ring(KeyringBackend):
        priority, kept = 1, None

        def get_password(self, service, username):
            return self.kept

        def set_password(self, service, username, password):
            self.kept = password

    before = keyring.get_keyring()
    keyring.set_keyring(Ring())
    try:
        assert "keyring" in memory.store(FIRST, "a", privacy="P1").notices[0]
        with Vecmem(home) as again:
            assert (again.show("a").text, key_file.exists()) == (FIRST, False)
    finally:
        keyring.set_keyring(before)


@pytest.mark.parametrize("wrong", [False, True])
def test_without_the_key_the_rest_works_and_says_how_many_are_locked(
    clock, notes, home, key_file, monkeypatch, tmp_path, wrong
):
    notes.store(FIRST, "health", privacy="P1", tags="warmth")
    notes.store(SECOND, privacy="P0")
    secret = key_file.read_text()
    key_file.unlink()
    if wrong:
        monkeypatch.setenv("VECMEM_KEY", "not the key of this store")
    clock.advance(400)
    with Vecmem(home) as locked:
        hits = locked.recall("nightly backups")
        assert hits[0].id == "db-backups"
        assert "2 encrypted memories are locked" in hits.notices[0]
        assert locked.status().locked == 2
        assert locked.show("health").tier == "warm_semantic"
        assert locked.check(repair=True).ok
        assert locked.store("Plain goes on.").embedded
        for act in (lambda: locked.store("x", privacy="P1"), lambda: locked.store("x", "health")):
            with pytest.raises(VecmemError, match="key"):
                act()
        backup = locked.backup(tmp_path).path
    assert not key_file.exists()
    monkeypatch.setenv("VECMEM_KEY", secret)
    with Vecmem(tmp_path / "restored") as restored:
        restored.restore(backup)
        assert restored.recall("clinic")[0].text == FIRST


def test_tampering_is_detected(memory, home):
    memory.store(FIRST, "a", privacy="P0")
    with closing(connect(home / "db.sqlite")) as sql:
        sql.execute("UPDATE memories SET privacy = 'P1'")
    assert [fault.part for fault in memory.check().faults] == ["sealed"]
    with pytest.raises(VecmemError, match="altered"):
        memory.show("a")


def test_a_memory_sealed_without_a_model_is_embedded_later(home, no_model):
    back_online = no_model()
    with Vecmem(home) as offline:
        offline.store(SECOND, "health", privacy="P1")
        assert ids(offline.recall("doctor")) == ["health"]
    back_online()
    with Vecmem(home) as memory:
        assert ids(memory.recall("physician prescription")) == ["health"]


def test_what_each_kind_of_export_lets_out(memory):
    personal = "Mail ana@example.org or call +1 415 555 0132 about /home/ana/tax.pdf"
    memory.import_records({"id": f"P{n}", "text": personal, "privacy": f"P{n}"} for n in range(5))
    memory.import_records(
        [
            {"id": "turn", "text": personal, "thread": "t"},
            {"id": "gone", "text": "x", "forgotten": True},
        ]
    )

    def exported(**options):
        records = memory.export_records(vectors=True, **options)
        texts = {record["id"]: (record["text"], "vectors" in record) for record in records}
        return texts, records.summary()

    plain, summary = exported()
    assert sorted(plain) == ["P2", "P3", "P4", "gone", "turn"]
    assert summary.left_out == 2
    assert plain["P2"] == (personal, True)
    shared, summary = exported(share=True, include_sensitive=True)
    assert sorted(shared) == ["P1", "P2", "P3", "P4", "turn"]
    assert summary.left_out == 2
    assert summary.masked == 2
    assert shared["P2"] == shared["turn"] == ("Mail [email] or call [phone] about ~/tax.pdf", False)
    assert shared["P3"][0] == personal


@pytest.mark.parametrize(
    "text",
    [
        "010-1234-5678",
        "(415) 555-0132",
        "415.555.0132",
        "+82 10 1234 5678",
        "电话13812345678",
        "020 7946 0958",
        r"C:\Users\ana\x",
        "/Users/ana",
    ],
)
def test_personal_details_are_masked(text):
    assert not any(part in mask_personal(text) for part in ("1234", "555", "7946", "ana"))


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 12:30:45",
        "v1.12.3004",
        "192.168.100.200",
        "port 8080",
        "1684418160",
        "react@18.2.0",
        "GET /api/home/feed",
    ],
)
def test_other_numbers_and_paths_are_left_alone(text):
    assert mask_personal(text) == text


def test_secrets_are_masked_on_store_and_import_and_kept_only_by_p0(memory, home):
    sha = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    stored = memory.store(f"Token {TOKEN} broke {sha}.", "a")
    imported = memory.import_records(
        [{"text": f"Use {TOKEN}", "history": [{"text": TOKEN, "replaced_at": "2020-01-01"}]}]
    )
    assert "masked" in stored.notices[0]
    assert imported.masked == 2
    assert sha in memory.show("a").text
    memory.store(f"Token {TOKEN}", "kept", privacy="P0")
    assert TOKEN.encode() not in bytes_under(home)
    assert TOKEN in memory.show("kept", private=True).text
    with pytest.raises(VecmemError, match="holds a secret"):
        memory.set_privacy("kept", "P3", private=True)
    memory.store("No token now.", "kept", privacy="P3", private=True)
    assert TOKEN not in json.dumps(to_json(memory.show("kept")))
