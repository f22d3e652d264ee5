"""Make a store that holds a little of everything, and keep it as a fixture.

    python tests/releases/make_store.py tests/data/releases/schema-2

The Python that runs this decides the format: `schema-1-rich` was made by one that had 0.1.0
installed. So this imports only vecmem's public names. It needs Linux, and writes:

    home.zip       the data folder, with its last writes still in the write-ahead log
    backup.zip     its backup
    export.jsonl   its export
    vectors.jsonl  the records that `QUERIES` find, exported with their vectors
    read.jsonl     what that release read from it
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from vecmem import Vecmem, to_json

KEY = "the key of the release fixtures"
LONG_AGO, NOW = "2025-06-01T00:00:00+00:00", "2026-06-01T00:00:00+00:00"
ROOT = Path("/tmp/vecmem-fixture")
PURGED = {"Purged words.": {}, "The xylophrax hums.": {"privacy": "P1"}}
SESSION, PINNED = "a conversation", "Commit messages are imperative."
HAS_CUES = "cues" in inspect.signature(Vecmem.store).parameters  # from schema 2 on
# Each query's first hit. The answers of the long ones are in their last passages.
QUERIES = {
    "alpaca pasture": "cold",
    "physician": "sealed",
    "배포를": "korean",
    "数据库备份": "chinese",
    "сертификаты": "russian",
    "user id": "code",
    "who signs the installer?": "long-hot",
    "when are the beehives wrapped?": "long-cold",
    "what is the dentist's advice?": "long-sealed",
    "why does the cache miss?": "long-turn",
    "canoe paddles": "cold-turn",
}


def _long(title, subject, ending):
    steps = "\n".join(f"{n}. Look over {subject} number {n}, and note it." for n in range(1, 15))
    return f"# {title}\n\n## First\n\n{steps}\n\n## Last\n\n{ending}"


def _transcript():
    said = [("user", "Should invoices round up?"), ("assistant", "They round half to even.")]
    for number, (role, text) in enumerate(said):
        line = {"type": role, "uuid": f"u{number}", "sessionId": "s1", "timestamp": NOW}
        yield json.dumps(line | {"message": {"role": role, "content": text}}) + "\n"


SOURCES = {
    "NOTES.md": "# Shop\n\n## Tax\n\nPrices include tax.\n\n## Returns\n\nReturns take a week.\n\n"
    "## Coupons\n\nCoupons do not stack.\n\n## Gifts\n\nWrapping costs nothing.\n",
    "topic.md": "---\nname: Fonts\ndescription: Which typeface to use\n---\nHeadlines are serif.\n",
    "records.jsonl": '{"id": "hours", "text": "We open at nine.", "title": "Opening hours",'
    ' "privacy": "P3", "author": "Mina"}\n'
    '{"text": "The van needs diesel.", "tags": ["van"]}\n',
    "chat.jsonl": "".join(_transcript()),
}
EDITED = {
    "Returns take a week.": "Returns take a month.",
    "Headlines are serif.": "Headlines are sans.",
    "We open at nine.": "We open at ten.",
}


def write_sources():
    """Put them in the working folder, and give paths to them that are the same on any machine."""
    for name, text in SOURCES.items():
        Path(name).write_text(text)
        os.utime(name, (1_700_000_000, 1_700_000_000))
    return [f"/proc/self/cwd/{name}" for name in SOURCES]


def _long_ago(memory):
    memory.store("Llamas graze uphill.", "cold", tags=["animals"])
    memory.store(_long("Garden", "bed", "The beehives are wrapped in November."), "long-cold")
    memory.store("The canoe paddles are in the shed.", "cold-turn", thread="trip", speaker="Mina")
    memory.store("The safe opens with 4242.", "private", privacy="P0")
    memory.store("Purged words.")
    memory.store(PINNED, "pinned", pinned=True)


def _notes(memory):
    memory.store("My doctor set the medicine.", "sealed", privacy="P1", tags=["health"])
    memory.store("My doctor changed the medicine.", "sealed")
    memory.store("The safe opens with 1717.", "private", private=True)
    long = _long("Health", "form", "The dentist advises a softer brush.")
    memory.store(long, "long-sealed", privacy="P1")
    long = _long("Release", "package", "The release manager signs the installer.")
    memory.store(long, "long-hot", kind="procedural")
    memory.store("배포는 금요일", "korean", project="api")
    memory.store("数据库每天备份。", "chinese", project="api")
    memory.store("Сертификаты обновляет дежурный инженер.", "russian")
    memory.store("Events carry an id.", "code")
    memory.store("Events carry a userId, in C++.", "code", importance=0.9, emotion=0.2)
    memory.store("No id.")
    memory.used("code", "reflection")
    memory.used("long-hot")
    if HAS_CUES:
        memory.store("Run make dist.", "cued", title="Releasing", cues=["ship it", "dist/*"])
        memory.store("Ask for Ilse.", "cued-sealed", privacy="P1", title="Bank", cues=["loan"])
        assert "cued" in memory.hot_context("ship it today, please").ids
        assert memory.used("cued").learnt


def _turns(memory):
    memory.store("Why is it slow?", thread="build", speaker="user")
    long = _long("Findings", "target", "The cache misses because of a timestamp.")
    memory.store(long, "long-turn", thread="build", speaker="assistant")
    memory.store("My badge is 77.", thread="build", speaker="user", privacy="P1")


def _changes_of_mind(memory):
    memory.forget(memory.store("Forgotten.", "gone").id)
    memory.store("Staging listens on 8080.", "old")
    memory.store("Staging listens on 9090.", "new", supersedes="old")
    memory.store("The timeout is 30 seconds.", "timeout")
    assert memory.store("The timeout is 60 seconds.", "timeout-2").contradiction_warnings
    memory.store("The pool holds 5 workers.", "pool")
    assert memory.store("The pool holds 9 workers.", "pool-2").contradiction_warnings
    memory.dismiss("pool", "pool-2")
    for text, fields in PURGED.items():
        memory.purge(memory.store(text, **fields).id)


def _imports(shop):
    program = Path(sys.executable).with_name("vecmem")
    command = [program, "import", *write_sources(), "--project", "shop", "--home", shop.home]
    subprocess.run(command, check=True)
    for each in shop.list(project="shop"):
        for before, after in EDITED.items():
            if before in each.text:
                shop.store(each.text.replace(before, after), each.id)
        if "Coupons" in each.text:
            shop.forget(each.id)
        if "Wrapping" in each.text:
            shop.purge(each.id)


def read(memory):
    """All that a caller can read without a query, from outside any project."""
    listed = [
        each
        for forgotten in (False, True)
        for each in memory.list(all_projects=True, history=True, forgotten=forgotten, private=True)
    ]
    found, unopened = {}, {"opened": False} if HAS_CUES else {}  # or reading would teach cues
    for each in listed:
        fields = to_json(memory.show(each.id, project=each.project, private=True, **unopened))
        for name in ("curve", "file_state", "before", "after"):  # these depend on other things
            fields.pop(name, None)
        found[f"memory {each.project}/{each.id}"] = fields
    for each in memory.conflicts():
        found[f"conflict {each.older.id}/{each.newer.id}"] = {"reason": each.reason}
    for each in memory.projects():
        found[f"project {each.name}"] = {"memories": each.memories}
    return found


def _pack(target, files):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)


def _write_lines(path, values):
    path.write_text(
        "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in values), "utf-8"
    )


def _make(output, home):
    os.environ["VECMEM_NOW"] = LONG_AGO
    with Vecmem(home) as memory:
        _long_ago(memory)
        os.environ["VECMEM_NOW"] = NOW
        for fill in (_notes, _turns, _changes_of_mind):
            fill(memory)
        subprocess.run(["git", "init", "-q", ROOT / "shop"], check=True)
        shop = memory.at(ROOT / "shop")
        shop.handoff("The tax change is merged; refunds are still to do.")
        _imports(shop)
        assert memory.prune().archived == 3
    with Vecmem(home) as memory:
        assert "pinned" in memory.hot_context(session=SESSION).ids
        memory.import_records([{"id": "waiting", "text": "Not embedded yet."}], embed=False)
        files = [path for path in home.rglob("*") if path.is_file() and "shm" not in path.name]
        _pack(output / "home.zip", {str(p.relative_to(home)): p.read_bytes() for p in files})
        with zipfile.ZipFile(memory.backup(ROOT).path) as bundle:
            _pack(output / "backup.zip", {name: bundle.read(name) for name in bundle.namelist()})
        memory.export(output / "export.jsonl", include_sensitive=True)
        records = memory.export_records(include_sensitive=True, vectors=True)
        sought = [record for record in records if record.get("id") in QUERIES.values()]
        _write_lines(output / "vectors.jsonl", sought)
        _write_lines(output / "read.jsonl", read(memory).items())


def main(folder):
    output = Path(folder).resolve()
    output.mkdir(exist_ok=True)
    os.environ |= {"VECMEM_KEY": KEY, "ORT_DISABLE_TELEMETRY": "1"}
    ROOT.mkdir()
    try:
        os.chdir(ROOT)
        _make(output, ROOT / "home")
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
