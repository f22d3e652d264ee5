"""Which conflicts bear on a query. A note with one disputed sentence may be found for another."""

from __future__ import annotations

from collections.abc import Sequence

from vecmem.core.records import TEXT_ROLES
from vecmem.recall.excerpts import Span
from vecmem.recall.scoring import Scored
from vecmem.store import links, memories
from vecmem.store.database import Sql
from vecmem.text.terms import index_terms
from vecmem.workspace.workspace import Workspace


def _fits_best(disputed: Span, text: str, passage: Span, shared: Sequence[str]) -> bool:
    """Whether no other claim has both more of the query's terms and a weightier one."""
    from vecmem.judge.claims import Passage

    def held(span: Span) -> list[int]:
        terms = index_terms(text[slice(*span)]).split()
        return [at for at, term in enumerate(shared) if term in terms]

    own, others = held(disputed), (held(claim.span) for claim in Passage(text, *passage).claims)
    return not any(len(other) > len(own) and (not own or other[0] < own[0]) for other in others)


def asked_about(
    sql: Sql, workspace: Workspace, hits: Sequence[Scored], private: bool
) -> list[links.Clash]:
    """The open conflicts of these hits, less those whose older side was found for other words."""
    by_key = {scored.key: scored for scored in hits}

    def bears(clash: links.Clash) -> bool:
        older = by_key.get(clash.older)
        if not (older and clash.claims and older.match.found.role in TEXT_ROLES):
            return True
        disputed, found = clash.claims[0], older.match.found
        if disputed[1] <= found.start or found.stop <= disputed[0]:
            return False
        (row,) = memories.by_keys(sql, [clash.older])
        shared = older.judgement.shared if older.judgement else ()
        text = workspace.keys.open(sql, row, private=private).text
        return _fits_best(disputed, text, (found.start, found.stop), shared)

    return list(filter(bears, links.clashes(sql, by_key, private=private))) if hits else []
