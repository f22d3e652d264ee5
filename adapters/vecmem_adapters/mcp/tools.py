"""What each tool does. Results are small, since a model pays for every word of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from vecmem.core.errors import VecmemError
from vecmem.core.jsonable import dumps, to_json
from vecmem.core.records import CURRENT
from vecmem_adapters.mcp.catalogue import TOOLS

if TYPE_CHECKING:
    from vecmem import Hit, Memory, Stored, Vecmem

Result = dict[str, Any]
_PASSAGE, _EXCERPT = 1_500, 300


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _present(**fields: Any) -> Result:
    return {name: value for name, value in fields.items() if value}


def _summary(memory: Memory, text: str | None = None) -> Result:
    return {
        "id": memory.id,
        "text": text or _cut(memory.text, _EXCERPT),
        "date": f"{memory.edited_at or memory.created_at:%Y-%m-%d}",
        "project": memory.project,
    } | _present(
        speaker=memory.speaker,
        pinned=memory.pinned,
        forgotten=memory.forgotten,
        superseded_by=memory.superseded_by,
        conflicts=memory.conflicts,
        changed_file=memory.file_state == "changed" and memory.file,
        missing_file=memory.file_state == "missing" and memory.file,
    )


def _stored(stored: Stored) -> Result:
    warnings = [
        {"id": each.id, "text": _cut(each.text, _EXCERPT), "reason": each.reason}
        for each in stored.contradiction_warnings
    ]
    return {
        "id": stored.id,
        "project": stored.project,
        "outcome": stored.outcome,
        "contradiction_warnings": warnings,
    } | _present(pinned=stored.pinned, forgotten=stored.forgotten, notices=stored.notices)


def _store(memory: Vecmem, **given: Any) -> Result:
    project = None if given.pop("global", False) else CURRENT
    # Models spell out `pinned: false`, which must not unpin a memory that they only edit.
    pinned = given.pop("pinned", None) or None
    return _stored(memory.store(**given, project=project, pinned=pinned))


def _hit(hit: Hit) -> Result:
    halves = {hit.partner.role: hit.partner.text} if hit.partner else {}
    return _summary(hit, _cut(hit.passage, _PASSAGE)) | halves | {"relevant": hit.relevant}


def _recall(memory: Vecmem, **given: Any) -> Result:
    hits = memory.recall(**given)
    results = [_hit(hit) for hit in hits]
    nothing = [] if any(hit.relevant for hit in hits) else ["no memory is clearly relevant"]
    return {"results": results} | _present(credited=hits.credited, notices=hits.notices + nothing)


def _list(memory: Vecmem, limit: int = 20, **given: Any) -> Result:
    found = memory.list(limit=limit, **given)
    return {"memories": [_summary(each) for each in found], "total": found.total}


def _used(memory: Vecmem, **given: Any) -> Result:
    return {"ids": [each.id for each in memory.used(**given)]}


def _forget(memory: Vecmem, **given: Any) -> Result:
    try:
        return _summary(memory.forget(**given))
    except VecmemError as error:
        if error.code != "pinned":
            raise
        # The library's hint offers --force, which is the user's to give.
        raise VecmemError(error.code, error.message, "ask the user whether to unpin it") from None


def _status(memory: Vecmem) -> Result:
    status = memory.status()
    shown = ("project", "total", "tiers", "vectors", "attention")
    return {name: getattr(status, name) for name in shown} | {"model": status.model.name}


def _hot_context(memory: Vecmem, **given: Any) -> Result:
    found = memory.hot_context(**given)
    return {"context": found.context, "ids": found.ids} | _present(notices=found.notices)


_ACTIONS: dict[str, Callable[..., Result]] = {
    "store": _store,
    "recall": _recall,
    "list": _list,
    "used": _used,
    "keep": lambda memory, **given: _summary(memory.keep(**given)),
    "forget": _forget,
    "supersede": lambda memory, **given: _summary(memory.supersede(**given)),
    "status": _status,
    "import_brief": lambda memory, **given: _stored(memory.import_brief(**given)),
    "hot_context": _hot_context,
}


def call(memory: Vecmem, name: str, arguments: Mapping[str, Any]) -> str:
    """A tool's result as JSON. Only the arguments in the catalogue reach the library."""
    return dumps({"ok": True} | to_json(_ACTIONS[name](memory, **TOOLS[name].checked(arguments))))
