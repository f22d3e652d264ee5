"""`recall --remote`: search a server's notes where they are. Nothing is copied or credited."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import Any

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.notices import NoticeCode, coded
from vecmem.core.records import CURRENT, MAX_LIMIT, Kind, Place, Privacy, Tier
from vecmem.recall.answer import Hit, Hits
from vecmem.recall.excerpts import excerpt
from vecmem.recall.query import read_query, within_bounds
from vecmem.recall.ranking import SETTLED
from vecmem.recall.scoring import Scored
from vecmem.store import hidden
from vecmem.store.scope import Scope
from vecmem.sync.postgres import schema
from vecmem.sync.postgres.ranking import Ranker
from vecmem.sync.postgres.remote import PostgresRemote
from vecmem.sync.postgres.search import Search, readable_projects
from vecmem.sync.postgres.server import Connection
from vecmem.sync.seam import Audience
from vecmem.text.secrets import mask_secrets
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.workspace import Workspace

_APPLY = ("project", "all_projects", "kind", "tags", "since", "until")


def _scope(workspace: Workspace, filters: Filters, now: float) -> Scope:
    """All but its projects, which are the server's."""
    unusable = [name for name in filters._fields if getattr(filters, name) and name not in _APPLY]
    if unusable or filters.project is None:
        name = unusable[0].removeprefix("with_") if unusable else "global"
        raise invalid(
            f"{name} does not apply to a search on a remote",
            "there you can choose by project, kind, tags, since and until",
        )
    with workspace.db.read() as sql:
        everywhere = filters._replace(project=CURRENT, all_projects=True)
        return to_scope(sql, workspace.without_key(), everywhere, now, [])


def _projects(sql: Connection, remote: PostgresRemote, filters: Filters) -> dict[int, Any]:
    found = readable_projects(sql, with_own=remote.space.audience is Audience.MINE)
    if not found:
        raise remote.outsider()
    if named := fields.project(filters.project) is not CURRENT:
        found = [project for project in found if project.name == filters.project]
    if named and not found:
        message = f"you can read no team's project {quoted(filters.project)} on the remote"
        raise VecmemError("not_found", message, "leave the project out to search them all")
    return {project.key: project for project in found}


def _masked(text: str) -> str:
    """What arrives is input like any other."""
    return mask_secrets(text)[0]


def _hit(scored: Scored, note: Any, projects: Mapping[int, Any], remote: str) -> Hit:
    part, project = excerpt(note.text, scored), projects[note.project]
    text = _masked(note.text)
    # A secret that an excerpt cuts in two might not be recognised in it.
    passage = part.text if text == note.text or part.text in text else text
    return Hit(
        id=note.id,
        project=note.project_name if project.is_personal else project.name,
        text=text,
        title=_masked(note.title),
        cues=tuple(map(_masked, note.cues)),
        tags=tuple(map(_masked, note.tags)),
        kind=Kind(note.kind),
        privacy=Privacy(note.privacy),
        author=None if project.is_personal else note.author,
        created_at=clock.moment(note.created_at),
        edited_at=clock.moment(note.edited_at),
        remote=remote,
        score=round(scored.score, 4),
        relevant=scored.relevant,
        probability=round(scored.probability, 3),
        passage=unicodedata.normalize("NFC", passage),
        excerpt=passage != text,
        headings=tuple(map(_masked, part.headings)),
        explanation=scored.explain(),
        **_AS_IF_NEW,
    )


# A server knows nothing of how a memory is used in any store.
_AS_IF_NEW: dict[str, Any] = {
    **dict.fromkeys(("thread", "position", "speaker", "source", "source_key", "partner")),
    **dict.fromkeys(("last_used_at", "superseded_by", "file", "file_state")),
    **dict.fromkeys(("pinned", "fading", "dormant", "forgotten", "superseded", "locked"), False),
    "importance": 0.5,
    "emotion": 0.0,
    "tier": Tier.WARM_SEMANTIC,
    "retention": 1.0,
    "uses": 0,
    "place": Place.HOT,
    "conflicts": (),
}


def _best(
    workspace: Workspace, search: Search, order: list[Scored], count: int
) -> tuple[list[Scored], dict[int, Any]]:
    """The first that the user has not hidden in this store, each once, with their notes."""
    best, notes, seen = list[Scored](), dict[int, Any](), set[bytes]()
    for start in range(0, len(order), count):
        some = order[start : start + count]
        notes |= search.notes([scored.key for scored in some])
        with workspace.db.read() as sql:
            seen |= hidden.among(sql, [notes[scored.key].uid for scored in some])
        for scored in some:
            if (uid := notes[scored.key].uid) not in seen:
                best.append(scored)
                seen.add(uid)
        if len(best) >= count:
            break
    return best[:count], notes


def recall(
    workspace: Workspace,
    remote: PostgresRemote,
    name: str,
    asked: str,
    filters: Filters,
    limit: int,
) -> Hits:
    """Only the query's terms and vector go to the server, after any secret in it is masked."""
    asked = _masked(within_bounds(fields.text("query", asked)))
    limit, now, notices = fields.whole("limit", limit, 1, MAX_LIMIT), clock.now(), list[str]()
    scope, model = _scope(workspace, filters, now), workspace.model(notices)
    multilingual = bool(model and model.info.multilingual)
    query = read_query(asked, speakers=(), multilingual=multilingual, now=now, latest=now)
    vector = model.embed([query.text], query=True)[0] if model else None
    with remote.server.read() as sql:
        settings, projects = (
            schema.settings(sql, remote.server.location),
            _projects(sql, remote, filters),
        )
        if model and settings.model != model.info.fingerprint:
            if settings.model:
                other = settings.other_model(remote.server.location, "is keyword-only")
                notices.append(coded(NoticeCode.KEYWORD_ONLY, other))
            model = vector = None
        size = sum(project.passages for project in projects.values())
        search = Search(
            sql, settings.pgvector, scope._replace(projects=tuple(projects)), size, vector
        )
        ranker = Ranker(search, query, model.info if model else None)
        best, notes = _best(workspace, search, ranker.ranked(limit), max(limit, SETTLED))
        if best:
            best = ranker.judged(best, {key: note.text for key, note in notes.items()})
    hits = [_hit(scored, notes[scored.key], projects, name) for scored in best[:limit]]
    return Hits(hits, by_meaning=bool(model), searched_archive=False, notices=notices)
