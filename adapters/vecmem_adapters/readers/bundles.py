"""A zip file: a workbook, or the export of ChatGPT, Claude.ai or OpenMemory."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator

from vecmem.core.errors import VecmemError
from vecmem.formats.items import Item
from vecmem_adapters.readers import json_files, zips
from vecmem_adapters.readers.reading import Reading, Source, unsupported

# The rest of an export is attachments, account data, and the same conversations as a web page.
_WANTED = re.compile(r"(?i)(?:conversations|memories|projects)[\w .()-]*\.jsonl?(?:\.gz)?")
_A_PROJECT = re.compile(r"(?:^|[/\\])projects[/\\][\w-]+\.json$")
_UNREAD = ("group_chats.json",)
_OTHER_ZIPS = {
    "word/document.xml": ("it is a Word document", "save it as plain text or Markdown"),
    "ppt/presentation.xml": ("it is a PowerPoint file", "save its outline as plain text"),
    "content.xml": ("it is an OpenDocument file", "save it as xlsx, CSV or plain text"),
}


def _exports(reading: Reading, source: Source, bundle: zipfile.ZipFile) -> Iterator[Item]:
    members = [
        each
        for each in bundle.infolist()
        if _WANTED.fullmatch(zips.base_name(each)) or _A_PROJECT.search(each.filename)
    ]
    if not members:
        raise unsupported(
            "the zip holds no conversations.json or memories.json",
            "if it is not an export of ChatGPT, Claude.ai or OpenMemory, unpack it first",
        )
    zips.check(members, zips.MOST_UNPACKED)
    if sum(member.filename.lower().endswith(".gz") for member in members) > 1:  # of unknown sizes
        raise unsupported("the zip holds several compressed files", "unpack it first")
    with reading.measuring(sum(member.file_size for member in members)):
        for member in sorted(members, key=lambda member: member.filename):
            inner = zips.member_source(bundle, source, member)
            try:
                with zips.reporting_damage():
                    inner = zips.gunzipped(inner) if inner.path.suffix == ".gz" else inner
                    items = json_files.read_export(reading, inner)
                    yield from items or [inner.skipped("it holds no conversations or memories")]
            except VecmemError as problem:
                yield Item(problem, inner.name)
    for name in sorted({*map(zips.base_name, bundle.infolist())}.intersection(_UNREAD)):
        yield Item(f"its {name} was not read", source.name)


def read_zip(reading: Reading, source: Source) -> Iterator[Item]:
    with zips.reporting_damage(), source.open() as file, zipfile.ZipFile(file) as bundle:
        names = set(bundle.namelist())
        if "xl/workbook.xml" in names:
            from vecmem_adapters.readers.workbooks import read_workbook

            yield from read_workbook(source, bundle)
        elif other := next((name for name in _OTHER_ZIPS if name in names), None):
            raise unsupported(*_OTHER_ZIPS[other])
        else:
            yield from _exports(reading, source, bundle)
