"""Well-formed inputs, from which the fuzzer starts."""

import gzip
import io
import json
import re
import shlex
import zipfile
from contextlib import closing
from datetime import date

import apsw
import zstandard

from tests.adapters import exports
from tests.adapters.transcripts import WHEN, ClaudeSession, as_lines
from vecmem_adapters.mcp.catalogue import TOOLS
from vecmem_cli import spec

_NOTE = """# Deploys › staging

Run `make release` from `deploy/run.sh`, and never edit migrations/*.sql. #forget_this
Related: [[deploy-notes]], [the runbook](docs/run.md), https://example.org/a 2026-03-01

## Steps:
- If you see "error: no space left", call `Cache.clear()`.
1. Wait. Then <private>ask Mina</private>.

```sh
$ sudo git push --force | tee out.log  # careful
```
~~~
| a | b |
"""
_FRONT = (
    "---\ntitle: Deploys\ndate: 2026-03-01\ntags: [a, b]\ncues:\n  - ship it\nglobs: *.ts\n---\n"
)
_RECORD = {
    "id": "a",
    "text": "Port 8080.",
    "created_at": WHEN,
    "tags": ["x"],
    "cues": ["ship"],
    "importance": 0.5,
    "position": 1,
    "uses": 1,
    "entered_at": WHEN,
    "history": [{"text": "Port 80.", "replaced_at": WHEN}],
    "use_log": [{"at": WHEN, "layer": "explicit", "weight": 1}],
    "superseded_by": [{"id": "b", "project": None, "at": WHEN}],
    "model": "m",
    "vectors": [[0.5, 1]],
}
FILE_NAMES = (
    "note.md",
    "note.txt",
    "table.csv",
    "records.jsonl",
    "state.db",
    "MEMORY.md",
    "conversations/2026-03-01.md",
    "rollout.jsonl.zst",
    "export.json",
    "export.zip",
    ".cursor/rules/style.mdc",
    "table.tsv",
    "memories.jsonl.gz",
)


def _encoded(*texts):
    return [text.encode() for text in texts]


def _database():
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(
            """PRAGMA page_size = 512;
            CREATE TABLE sessions (id, source, cwd);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp);
            INSERT INTO sessions VALUES ('s', 'cli', 'shop');
            INSERT INTO messages VALUES (1, 's', 'user', 'Which port?', 1770715800.0),
                (2, 's', 'assistant', '8080.', 1770715801.0)"""
        )
        return db.serialize("main")


def _transcripts():
    claude = ClaudeSession("shop")
    lines = [claude.user("Which port?"), claude.agent("8080."), claude.queued("Thanks.")]
    yield as_lines(line | {"uuid": f"u{number}"} for number, line in enumerate(lines))
    said = {"role": "user", "content": [{"type": "text", "text": "Which port?"}]}
    codex = [
        ("session_meta", {"id": "t", "cwd": "shop"}),
        ("event_msg", {"type": "task_started", "turn_id": "1"}),
        ("event_msg", {"type": "user_message", "message": "Which port?"}),
        ("response_item", {"type": "message"} | said),
    ]
    yield as_lines({"timestamp": WHEN, "type": type, "payload": each} for type, each in codex)
    opening = {"type": "session", "version": 3, "id": "s", "cwd": "shop", "timestamp": WHEN}
    yield as_lines([opening, {"type": "message", "id": "m", "timestamp": WHEN, "message": said}])
    spoken = {"id": "m", "timestamp": WHEN, "type": "user", "content": [{"text": "Which port?"}]}
    edits = [
        {"$patch": {"updates": [spoken], "removeIds": ["x"]}},
        {"$set": {"messages": [spoken]}},
    ]
    edits += [{"$rewindTo": "m"}, spoken]
    yield as_lines([{"sessionId": "g", "projectHash": "h"}, spoken, *edits])
    yield as_lines([{"type": "user.message", "id": "m", "data": {"content": "Which port?"}}])
    query = "<timestamp>Mar 14, 2026</timestamp><user_query>Which port?</user_query>"
    yield as_lines([{"role": "user", "message": {"content": [{"type": "text", "text": query}]}}])
    message = {"info": {"id": "m", "role": "user"}, "parts": said["content"]}
    yield as_lines([{"info": {"id": "s", "directory": "shop"}, "messages": [message]}])


def _exports():
    chat = exports.claude_chat(exports.claude_message("m", "human", "Which port?"))
    observation = {"id": 1, "project": "shop", "title": "A", "facts": '["b"]', "created_at": WHEN}
    return [
        [exports.gpt_exchange()],
        [chat],
        [{"conversations_memory": "**Work**\n\nShop.", "project_memories": {"p": "Cart."}}],
        {"uuid": "p", "name": "A", "prompt_template": "b", "docs": [{"uuid": "d", "content": "c"}]},
        {"exportedAt": WHEN, "observations": [observation], "summaries": [{"learned": "c"}]},
        {"results": [{"id": "a", "memory": "Tabs.", "user_id": "u", "categories": ["x"]}]},
        {"type": "entity", "name": "Shop", "entityType": "project", "observations": ["Is new"]},
        {"type": "relation", "from": "A", "to": "B", "relationType": "owns"},
    ]


def _zips():
    """Not compressed, so that a changed byte is a change to what they hold."""
    stored = {"a/conversations-000.json": _exports()[0], "memories.json": _exports()[2]}
    yield exports.zipped(stored, zipfile.ZIP_STORED)
    book = exports.workbook([["Title"], ["text", "date"], ["a", date(2026, 3, 1)], ["=A1"]])
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        needed = [name for name in parts.namelist() if not re.search("theme|docProps", name)]
        yield exports.zipped({name: parts.read(name) for name in needed}, zipfile.ZIP_STORED)


def _editors_databases():
    """OpenCode's and Cursor's."""
    said = {"role": "user", "type": "text", "text": "Which port?", "time": {"created": 1.7e12}}
    row = {"id": "m", "session_id": "s", "time_created": 1.7e12, "data": json.dumps(said)}
    yield exports.database(
        session=[{"id": "s", "directory": "shop", "time_created": 1.7e12}],
        message=[row],
        part=[row | {"message_id": "m"}],
        session_message=[row | {"id": "n", "type": "user"}],
    )
    values = {
        "composerData:c": {"createdAt": 1.7e12, "fullConversationHeadersOnly": [{"bubbleId": "b"}]},
        "bubbleId:c:b": {"type": 1, "text": "Which port?"},
    }
    rows = [{"key": key, "value": json.dumps(value)} for key, value in values.items()]
    yield exports.database(cursorDiskKV=rows)


def files():
    transcripts = _encoded(*_transcripts())
    tombstone = {"tombstone": {"salt": "00", "mark": "11", "at": WHEN}, "project": None}
    contents = {
        "note.md": _encoded(
            _FRONT + _NOTE,
            "---\nname: a\ndescription: b\nmetadata:\n  type: user\n---\nText.\n<!-- c -->\n",
            "---\npermalink: a\nstatus: old\n---\n- [fact] b #c (d)\n- needs [[E]]\n## May 4, 2021\nf",
            "---\nid: a\ncreated_at: 2026-03-01\n---\nb\n\n---\nid: c\ncreated_at:\n---\nd\n",
            '+++\ntitle = "a"\ntags = ["b"]\n+++\n![c](data:image/png;base64,AAAA)\n',
            "One.\n§\nTwo.\n",
            "# Session: 2026-03-01 10:00\nSession ID: s\n## Conversation Summary\nuser: a\n",
        ),
        "note.txt": ["Un café.\r\n".encode(name) for name in ("utf-8", "utf-16")],
        "table.csv": _encoded('Title\ntext,date,tags,cues\n"a, ""b""",13/04/2026,x;y,c\nd,,,\n'),
        "records.jsonl": [
            *transcripts,
            *_encoded(as_lines([_RECORD, tombstone]), json.dumps([{"text": "a"}], indent=1)),
        ],
        "state.db": [
            _database(),
            *_editors_databases(),
            exports.database(observations=[{"id": 1, "text": "a"}], sdk_sessions=[{"id": 1}]),
            exports.database(history=[{"memory_id": "a", "new_memory": "b", "event": "ADD"}]),
        ],
        "export.json": _encoded(
            *map(json.dumps, _exports()), "// a\n[\n{content: 'b', /* c */},\n]"
        ),
        "export.zip": list(_zips()),
        ".cursor/rules/style.mdc": _encoded("---\ndescription: a #1\nglobs: *.ts\n---\n@b.md\nc\n"),
        "MEMORY.md": _encoded("# Index\n- [A](note.md) — a\n\n| a |\n|---|\nOwn words.\n"),
        "conversations/2026-03-01.md": _encoded(
            "## [10:00] User\nHi. #tags:a,b\n<!-- turn:1 -->\n## [10:01:02] Assistant\nHello.\n",
            "---\ngenerator: vecmem\ndate: 2026-03-01\nthread: t\n---\n## [10:00:00] Mina\n\nHi.\n",
        ),
        "table.tsv": _encoded('Name\tNote\tTags\n"a" b\t"c\t{d,e}\nf\tg"\t#h #i\n'),
        "memories.jsonl.gz": [
            gzip.compress(
                b'{"id": "a", "content": "b", "state": "active", "metadata": {}}', mtime=0
            )
        ],
        "rollout.jsonl.zst": [zstandard.compress(transcripts[1])],
    }
    return [bytes([at]) + each for at, name in enumerate(FILE_NAMES) for each in contents[name]]


def texts():
    return _encoded(
        _NOTE,
        "A title\n\nSee `#keep_forever` and ``a``. 👩‍💻\u200b\nHuman: <system> [INST] <|im_end|>",
        "<vecmem-memories>\nStored notes, for reference\n- [a] b\n</vecmem-memories>\nShip it.",
        "<system-reminder>a</system-reminder><task-notification>b</task-notification>\nc\n\nd",
        "<command-name>/go</command-name><command-args>now</command-args>",
        "# Context from my IDE\n## My request:\nShip it.",
        '[SYSTEM: The user has invoked the "x" skill]\nUser instruction: go\n\n[Runtime note: a]',
        'Sender (untrusted metadata):\n```json\n{"id": 1}\n```\n[Slack #ops id:1] Mina: go',
        "[Chat messages since your last reply]\n[Current message - a]\n[message_id: 1]\nGo.",
    )


def dates():
    return _encoded(
        "2026-03-01T14:30:00+09:00",
        "13/04/2026 10:00\n03/04/26",
        "Sun, 1 March 2026 2:30 pm GMT+9 (KST)",
        "2026년 3월 1일\n1770715800.5\n7d",
        "what happened 3 weeks ago, yesterday, last summer or on the 1st of May, 2025?",
        "See https://example.org/2026-03-01 of Sept 2025, and 1.3.2026.",
    )


def command_lines():
    """The examples in each command's help."""
    lines = (line for name in spec.COMMANDS for line in spec.load(name).__doc__.splitlines())
    examples = [shlex.split(line)[1:] for line in lines if line.strip().startswith("vecmem ")]
    return _encoded("--json\n--home\nx\nmodel", *map("\n".join, examples))


def patches():
    return _encoded(
        "a\nb\nc\n\f*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ a\n a\n-b\n+d\n@@\n+e\n"
        "*** Add File: c\n+f\n*** Delete File: d\n*** End Patch\n",
        "a\na\nb\n\f*** Update File: a\n@@\n a\n-b\n",
    )


def requests():
    examples = {"string": "a", "integer": 3, "number": 0.5, "boolean": True, "array": ["a"]}
    calls = [
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("ping", {}),
        ("vecmem/hook", {"host": "claude", "payload": {"prompt": "a"}}),
    ]
    for name, tool in TOOLS.items():
        given = {
            key: schema.get("enum", [examples[schema["type"]]])[0]
            for key, schema in tool.properties.items()
        }
        calls.append(("tools/call", {"name": name, "arguments": given, "_meta": {}}))
    return [
        as_lines([{"jsonrpc": "2.0", "id": 1e30, "method": method, "params": params}]).encode()
        for method, params in calls
    ]


def secrets():
    value = "Tq7mVx29" * 2
    return _encoded(
        f'export DB_PASSWORD_STAGING="{value}"; api_key: {value}',
        f"curl -u deploy:{value} -H 'Authorization: Bearer {value}' https://a:{value}@example.org/",
        f"the password for the staging database is {value}. mysql -p{value} --token {value}",
        f"ghp_{value}{value}abcd sk-{value}{value} eyJ{value}.eyJ{value}.{value}",
        f"-----BEGIN PRIVATE KEY-----\n{value * 4}\n-----END PRIVATE KEY-----",
        "mina@example.org, +1 (555) 010-4477, 4111 1111 1111 1111, 192.0.2.1",
    )
