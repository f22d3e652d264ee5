"""What each tool does. Results are small, since a model pays for every word of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from vecmem.core import clock
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.jsonable import dumps, to_json
from vecmem.core.records import CURRENT, Privacy
from vecmem.text.defusing import all_defused
from vecmem.text.pages import pages
from vecmem_adapters.capture.following import follow
from vecmem_adapters.capture.handover import sync_later
from vecmem_adapters.mcp.arguments import understood
from vecmem_adapters.mcp.catalogue import TOOLS

if TYPE_CHECKING:
    from vecmem import Hit, Memory, Stored, Vecmem

Result = dict[str, Any]
_CHANGING = ("store", "keep", "forget", "supersede", "import_brief")
_PASSAGE, _TURN, _OPENING = 1_500, 400, 300  # characters


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _present(**fields: Any) -> Result:
    return {name: value for name, value in fields.items() if value}


def _title(memory: Memory, text: str) -> str:
    """Nothing where it would only repeat how the text begins."""
    return "" if " ".join(text.split()).startswith(memory.title.removesuffix("…")) else memory.title


def _summary(memory: Memory, text: str | None = None) -> Result:
    text = text or _cut(memory.text, _OPENING)
    return {
        "id": memory.id,
        **_present(title=_title(memory, text)),
        "text": text,
        "date": f"{clock.local(memory.edited_at or memory.created_at):%Y-%m-%d}",
        "project": memory.project,
    } | _present(
        speaker=memory.speaker,
        pinned=memory.pinned,
        forgotten=memory.forgotten,
        gone_from_its_source=memory.retired,
        author=memory.author,
        superseded_by=memory.superseded_by,
        conflicts=memory.conflicts,
        changed_file=memory.file_state == "changed" and memory.file,
        missing_file=memory.file_state == "missing" and memory.file,
    )


def _stored(stored: Stored) -> Result:
    warnings = [
        {"id": each.id, "text": _cut(each.text, _OPENING), "reason": each.reason}
        | _present(claim=each.claim != each.text and each.claim)
        for each in stored.contradiction_warnings
    ]
    repeats = [
        {"id": each.id, "text": _cut(each.text, _OPENING)} | _present(author=each.author)
        for each in stored.repeat_warnings
    ]
    return {
        "id": stored.id,
        "project": stored.project,
        "outcome": stored.outcome,
        "contradiction_warnings": warnings,
    } | _present(
        repeat_warnings=repeats,
        pinned=stored.pinned,
        forgotten=stored.forgotten,
        notices=stored.notices,
    )


def _store(memory: Vecmem, **given: Any) -> Result:
    project = None if given.pop("global", False) else CURRENT
    # Models spell out `pinned: false`, which must not unpin a memory that they only edit.
    pinned = given.pop("pinned", None) or None
    for name in ("title", "cues"):  # nor may an empty one of these wipe what the memory has
        given[name] = given.get(name) or None
    share = given.pop("share", False)
    stored = memory.store(**given, project=project, pinned=pinned, by_agent=True)
    if not share:
        return _stored(stored)
    try:
        memory.share(stored.id, project=stored.project, by_agent=True)
    except VecmemError as error:
        stored.notices.append(f"it is stored, but not shared: {error.message}")
        return _stored(stored) | {"shared": False}
    return _stored(stored) | {"shared": True}


def _excerpt(hit: Hit) -> Result:
    """What marks a hit as only part of its memory, and the way to the rest."""
    marks = {"excerpt": "only part of this memory; call show with its id for the rest"}
    texts, opening = pages(hit.text), hit.passage[:100]
    page = next((number for number, text in enumerate(texts, 1) if opening in text), None)
    return marks | _present(under=hit.headings, page=len(texts) > 1 and page)


def _remote_hit(hit: Hit) -> Result:
    """`show` cannot open it, so a relevant one comes whole if that is no more than a page."""
    is_whole = hit.relevant and len(pages(hit.text)) == 1
    text = hit.text if is_whole else _cut(hit.passage, _PASSAGE)
    marks = _present(excerpt=text != hit.text and "only part of a memory that show cannot open")
    return _summary(hit, text) | marks | {"remote": hit.remote, "relevant": hit.relevant}


def _hit(hit: Hit) -> Result:
    result = _summary(hit, _cut(hit.passage, _PASSAGE))
    if hit.excerpt or len(hit.passage) > _PASSAGE:
        result |= _excerpt(hit)
    if hit.partner:
        result[hit.partner.role] = hit.partner.text
    return result | {"relevant": hit.relevant}


def _recall(memory: Vecmem, remote: str = "", **given: Any) -> Result:
    hits = memory.recall(**given, remote=remote or None)
    results = [_remote_hit(hit) if hit.remote else _hit(hit) for hit in hits]
    nothing = [] if any(hit.relevant for hit in hits) else ["no memory is clearly relevant"]
    return {"results": results} | _present(credited=hits.credited, notices=hits.notices + nothing)


def _turns(turns: Sequence[Memory]) -> list[Result]:
    return [_present(id=t.id, speaker=t.speaker, text=_cut(t.text, _TURN)) for t in turns]


def _show(memory: Vecmem, id: str, page: int = 1, project: str = "") -> Result:
    found = memory.show(id, project=project or CURRENT)
    if found.locked:
        reason = "no agent is shown it" if found.privacy is Privacy.P0 else "its key is missing"
        message = f"{quoted(found.id)} is encrypted at {found.privacy}, and {reason}"
        raise VecmemError("locked", message, "ask the user for what you need of it")
    texts = pages(found.text)
    if not 1 <= page <= len(texts):
        raise invalid(f"page must be between 1 and {len(texts)}, got {quoted(page)}")
    result = _summary(found, texts[page - 1]) | {"page": page, "pages": len(texts)}
    if page < len(texts):
        result["next"] = f"call show again with page {page + 1}"
    if page > 1:
        return result
    return result | _present(
        title=found.title,
        cues=found.cues,
        tags=found.tags,
        source=found.source,
        before=_turns(found.before),
        after=_turns(found.after),
    )


def _list(memory: Vecmem, limit: int = 20, **given: Any) -> Result:
    found = memory.list(limit=limit, **given)
    return {"memories": [_summary(each) for each in found], "total": found.total}


def _used(memory: Vecmem, **given: Any) -> Result:
    credited = memory.used(**given)
    return {"ids": [each.id for each in credited]} | _present(notices=credited.notices)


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
    servers = [each.name for each in memory.remotes() if each.location.startswith("postgres")]
    result = {name: getattr(status, name) for name in shown} | {"model": status.model.name}
    return result | _present(searchable_remotes=servers)


def _hot_context(memory: Vecmem, **given: Any) -> Result:
    unread = [] if given.get("prompt") else follow(memory)
    # Models spell out empty arguments, and an empty action would keep the start's block away.
    found = memory.hot_context(**_present(**given))
    found.notices.extend(unread)
    block = {"context": found.context, "ids": found.ids, "offered": found.offered}
    return block | _present(notices=found.notices)


_ACTIONS: dict[str, Callable[..., Result]] = {
    "store": _store,
    "recall": _recall,
    "show": _show,
    "list": _list,
    "used": _used,
    "keep": lambda memory, **given: _summary(memory.keep(**given)),
    "forget": _forget,
    "supersede": lambda memory, **given: _summary(memory.supersede(**given)),
    "status": _status,
    "import_brief": lambda memory, **given: _stored(memory.import_brief(**given)),
    "hot_context": _hot_context,
}


def sync_quietly(memory: Vecmem, *, only_to_send: bool = False) -> None:
    with suppress(VecmemError, OSError):  # `status` shows what still waits
        sync_later("mcp", memory.home, only_to_send=only_to_send)


def call(memory: Vecmem, name: str, arguments: Mapping[str, Any]) -> str:
    """A tool's result as JSON. Only the arguments in the catalogue reach the library."""
    known, notices = understood(TOOLS[name], arguments)
    result = _ACTIONS[name](memory, **known)
    if name in _CHANGING:  # now, since a host may end the conversation by killing its server
        sync_quietly(memory, only_to_send=True)
    result |= _present(notices=[*notices, *result.get("notices", ())])
    return dumps({"ok": True} | all_defused(to_json(result)))
