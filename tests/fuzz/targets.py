"""Each parser as a function of bytes. It may raise a VecmemError, and nothing else."""

import io
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

from tests.fuzz import seeds
from vecmem import Vecmem
from vecmem.core import date_mentions, dates, repositories
from vecmem.core.errors import VecmemError
from vecmem.formats import editable
from vecmem.recall.periods import find_period
from vecmem.text import defusing, fence, outline, speech
from vecmem.text.directives import take_directives
from vecmem.text.mentions import triggers_of
from vecmem.text.personal import mask_personal
from vecmem.text.secrets import mask_secrets
from vecmem.text.titles import made_title
from vecmem_adapters.claude_memory.patches import patched, sections
from vecmem_adapters.mcp import server, stdio, tools
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading
from vecmem_cli import dispatch, quick, spec

_NOW = 1_780_000_000.0
_INTERNAL_ERROR = -32603


@dataclass(frozen=True)
class Target:
    """The fuzzer is guided by the `modules`, and takes words from their source."""

    parse: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]
    modules: tuple[str, ...]

    def run(self, data):
        with suppress(VecmemError):
            self.parse(data)


def _text(data):
    return data.decode(errors="replace")


@cache
def _parameters(command):
    return spec.parameters(spec.load(command))


def arguments(data):
    """A word a line. No command is run."""
    words = dispatch._command_first(data.decode(errors="surrogateescape").split("\n"))
    for length in (1, 2):
        if (command := " ".join(words[:length])) in spec.COMMANDS:
            quick.parse(words[length:], _parameters(command))


@cache
def _empty_store(folder):
    return Vecmem(folder / "store")


def readers(data):
    """The first byte chooses the name of a file in the working folder. Nothing is stored."""
    path = Path.cwd() / "files" / seeds.FILE_NAMES[sum(data[:1]) % len(seeds.FILE_NAMES)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data[1:])
    # With a project chosen, no folder that a file names is looked at.
    reading = Reading(_empty_store(Path.cwd()), project="fuzz", dry_run=True)
    return list(read_paths(reading, [str(path)]))


def masker(data):
    mask_secrets(_text(data))
    mask_personal(_text(data))


def directives(data):
    """With the other parsers that every stored text or prompt goes through."""
    text = _text(data)
    take_directives(f"#keep_forever\n{text}")
    made_title(text)
    outline.without_asides(text)
    structure = outline.Outline(text)
    for start, stop in structure.passages():
        assert 0 <= start <= stop <= len(text), "a passage lies outside its text"
        structure.body_start(start, stop)
    speech.typed_words(text)
    triggers_of(text, [text[:200]])
    defusing.escaped_json(json.dumps(defusing.defused(text), ensure_ascii=False))
    fence.ids_in(text)
    assert fence.CLOSE not in fence.neutralise(text), "a text can close the fence"


def dates_(data):
    text = _text(data)
    list(date_mentions.dates_in(text))
    date_mentions.day_named(text)
    find_period(text, _NOW, _NOW)
    for written in dates.in_one_order(text.split("\n"))[:3]:
        with suppress(VecmemError):
            dates.parse_bound("since", written, _NOW, end=True)


def edited(data):
    read = editable.parse(_text(data))
    if read.title is not None and "\r" not in read.text:
        assert editable.parse(editable.render(read)) == read, "an edit does not read back"


def _edits():
    labels = editable.Editable("Text.\n---\nMore.", "Fix: #1", ("a", "b c"), ("*.py", "ship it"))
    return [
        editable.render(labels).encode(),
        b"---\ntitle: >\n  a\ntags: a, b\ncues: ['x']\n---\nb",
    ]


def git_files(data):
    """The same bytes as a repository's settings and as its reflog."""
    common = Path.cwd() / "modules/fuzz"
    (common / "logs").mkdir(parents=True, exist_ok=True)
    for name in ("config", "description", "logs/HEAD"):
        (common / name).write_bytes(data)
    repositories.checkout_of(common)
    repositories.began_here(common, repositories.mark_of(common))
    origin = repositories.origin_of(common) or ""
    assert os.path.isabs(origin) or "@" not in origin, "a remote keeps its user or password"


def _git_files():
    return [
        b'[core]\n\tworktree = ../../lib\n[remote "origin"]\n\turl = https://me:pw@example.org/a.git\n',
        b'[core]\n\tworktree = \0\n[remote "up"]\n\turl = ../a\0\n',
        b"0000 1a2b A <a@example.org> 1780000000 +0000\tcommit (initial): Start\n",
    ]


def patches(data):
    """A file, a form feed, and a patch. A ValueError tells the guard that it does not apply."""
    before, _, patch = _text(data).partition("\f")
    for _, _, hunks in sections(patch)[:3]:
        with suppress(ValueError):
            patched(before, hunks)


class _Server(server.Server):
    """Requests are parsed and checked, but no hook runs, since one reads the files it is told of."""

    def _hook(self, *given):
        return {}


class _NoStore:
    home = Path(os.devnull)  # it has no remotes, so no sync starts

    def at(self, folder):
        return self


def _no_json(constant):
    raise AssertionError(f"a reply holds {constant}, which is not JSON")


def json_rpc(data):
    output = io.BytesIO()
    with mock.patch.dict(tools._ACTIONS, dict.fromkeys(tools._ACTIONS, lambda *_, **given: {})):
        stdio._Connection(_Server(_NoStore()), output).read(io.BytesIO(data))
    replies = [json.loads(line, parse_constant=_no_json) for line in output.getvalue().splitlines()]
    for reply in (each for one in replies for each in (one if isinstance(one, list) else [one])):
        assert reply.get("error", {}).get("code") != _INTERNAL_ERROR, reply
        assert '"error": "internal"' not in str(reply.get("result")), reply
    return replies


TARGETS = {
    "readers": Target(readers, seeds.files, ("vecmem_adapters.readers", "vecmem.formats")),
    "directives": Target(directives, seeds.texts, ("vecmem.text",)),
    "dates": Target(
        dates_,
        seeds.dates,
        ("vecmem.core.dates", "vecmem.core.date_mentions", "vecmem.recall.periods"),
    ),
    "arguments": Target(arguments, seeds.command_lines, ("vecmem_cli",)),
    "patches": Target(patches, seeds.patches, ("vecmem_adapters.claude_memory.patches",)),
    "json-rpc": Target(json_rpc, seeds.requests, ("vecmem_adapters.mcp",)),
    "edited": Target(edited, _edits, ("vecmem.formats.editable",)),
    "git-files": Target(git_files, _git_files, ("vecmem.core.repositories",)),
    "masker": Target(masker, seeds.secrets, ("vecmem.text",)),
}
