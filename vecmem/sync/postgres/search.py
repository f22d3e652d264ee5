"""The queries behind `recall --remote`. They run under row-level security, and decide nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vecmem.core.records import Place, Role
from vecmem.store.scope import Scope
from vecmem.store.search import Found
from vecmem.sync.postgres.indexing import as_halfvec
from vecmem.sync.postgres.server import Connection

EXACT_UP_TO = 10_000  # passages; so few are compared one by one sooner than an index is searched
SEARCH_WIDTH = 1_000  # HNSW's ef_search, at the most that pgvector allows
_COUNTED = 1_000  # holders of a term; how many more there are is told from how far these reach
_SAMPLE, _SAMPLED_PROJECTS = 200, 20

# The schema's owner is not bound by row-level security, so each query names the projects too.
# `+ 0` and `OFFSET 0` hold a query to the plan that it is written for.
_PROJECTS = """
    SELECT key, name, passages, person IS NOT NULL AS is_personal
    FROM vecmem.projects JOIN vecmem.access ON project = key
    WHERE person IS NULL OR (%s AND person = quote_ident(current_user)::regrole)"""
_POSTINGS = "vecmem.holders(%(terms)s::text[], %(projects)s::integer[], %(most)s::integer)"
_HOLDERS = f"""
    SELECT asked, cardinality(passages) AS held, (SELECT max(key) FROM vecmem.passages) AS newest,
        passages[cardinality(passages)] AS reached
    FROM {_POSTINGS}"""
_NOTES = """
    SELECT key, uid, project, author, id, project_name, kind, privacy, created_at, edited_at,
        tags, cues, title, text
    FROM vecmem.readable_notes WHERE key = ANY(%s)"""

_ITS_PASSAGE = """LATERAL (
    SELECT key, note, project, start, stop, is_cue, vector FROM vecmem.passages
    WHERE key = passage OFFSET 0
) p"""
_SETTINGS = f"""
    SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = '16MB';
    SET LOCAL enable_bitmapscan = off; SET LOCAL enable_memoize = off;
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {SEARCH_WIDTH}"""


def _as_found(row: Any) -> Found:
    return Found(
        chunk=row.key,
        memory=row.note,
        start=row.start,
        stop=row.stop,
        place=Place.HOT,
        terms=row.terms,
        role=Role.CUE if row.is_cue else Role.PASSAGE,
        project=row.project,
        thread=None,
        position=None,
        speaker=None,
        created_at=row.created_at,
        cosine=row.cosine,
    )


def readable_projects(sql: Connection, *, with_own: bool) -> list[Any]:
    return sql.execute(_PROJECTS, [with_own]).fetchall()


def _condition(scope: Scope) -> tuple[str, dict[str, Any]]:
    """On `notes n`."""
    tests = {
        "kinds": "n.kind = ANY(%(kinds)s)",
        "tags": "ARRAY(SELECT lower(unnest(%(tags)s::text[]))) <@ ARRAY(SELECT lower(unnest(n.tags)))",
        "since": "n.created_at >= %(since)s",
        "until": "n.created_at <= %(until)s",
    }
    values = {
        "kinds": [str(kind) for kind in scope.kinds] or None,
        "tags": list(scope.tags) or None,
        "since": scope.since,
        "until": scope.until,
    }
    applied = [tests[name] for name, value in values.items() if value is not None]
    return " AND ".join(["NOT n.hidden", *applied]), values


class Search:
    """One query's vector against the passages in a scope, whose projects are the server's."""

    def __init__(
        self, sql: Connection, pgvector: str, scope: Scope, size: int, vector: bytes | None
    ) -> None:
        self._sql, self._filtered, self.size = sql, scope.filtered, size
        self._condition, self._values = _condition(scope)
        self._values["projects"] = list(scope.projects or ())
        self._distance = "NULL::float8"  # the negative cosine
        if vector:
            self._values["vector"] = as_halfvec(vector)
            self._distance = f"(p.vector OPERATOR({pgvector}.<#>) %(vector)s::{pgvector}.halfvec)"
        self._its_note = f"""LATERAL (
            SELECT created_at FROM vecmem.readable_notes n
            WHERE key = p.note AND {self._condition} OFFSET 0
        ) n"""
        sql.execute(_SETTINGS)

    def _rows(self, query: str, **values: object) -> list[Any]:
        return self._sql.execute(query, self._values | values).fetchall()

    def _found(self, keys: str, count: int | None, **values: object) -> list[Found]:
        """The first passages in scope, of those whose keys a query gives."""
        query = f"""
            SELECT p.key, note, start, stop, is_cue, project, created_at,
                (SELECT terms FROM vecmem.readable_passages WHERE key = p.key),
                -{self._distance} AS cosine
            FROM ({keys} OFFSET 0) chosen (passage), {_ITS_PASSAGE}, {self._its_note}
            LIMIT %(count)s"""
        return [_as_found(row) for row in self._rows(query, count=count, **values)]

    def holders(self, terms: Sequence[str]) -> dict[str, float]:
        """About how many passages hold each term."""
        found = dict.fromkeys(terms, 0.0)
        for term, count, newest, reached in self._rows(_HOLDERS, terms=list(terms), most=_COUNTED):
            spread = newest / (newest - reached + 1) if count == _COUNTED else 1
            found[term] = min(count * max(spread, 1), self.size)
        return found

    def by_words(
        self, worth: Mapping[str, float], postings: int, pool: int, count: int
    ) -> list[Found]:
        """Of the `pool` whose terms are worth most, the best by that and their cosine together.

        Only the newest `postings` holders of each term are read.
        """
        ranked = f"""
            SELECT passage, sum(worth) AS worth FROM (
                SELECT unnest(passages) AS passage, worth FROM {_POSTINGS}
                JOIN unnest(%(terms)s::text[], %(worth)s::float4[]) terms (asked, worth) USING (asked)
            ) held GROUP BY passage ORDER BY 2 DESC, 1 DESC LIMIT %(ranked)s"""
        pooled = f"""
            SELECT passage, worth, {self._distance} AS distance
            FROM ({ranked}) ranked, {_ITS_PASSAGE} {f", {self._its_note}" if self._filtered else ""}
            LIMIT %(pool)s"""
        best = f"""
            SELECT passage FROM ({pooled}) pooled
            ORDER BY worth - coalesce(distance, avg(distance) OVER (), 0) DESC, passage DESC"""
        terms = {"terms": list(worth), "worth": list(worth.values()), "most": postings}
        return self._found(best, count, **terms, pool=pool, ranked=None if self._filtered else pool)

    def by_meaning(self, count: int) -> list[Found]:
        if "vector" not in self._values:
            return []
        if self.size > EXACT_UP_TO and len(found := self._by_index(count)) == count:
            return found
        return self._exactly(count)  # the index gives up on a scope that is narrow enough

    def _by_index(self, count: int) -> list[Found]:
        self._sql.execute("SET LOCAL enable_sort = off")
        nearest = f"""
            SELECT key FROM vecmem.passages p WHERE project = ANY(%(projects)s)
            ORDER BY {self._distance}"""
        found = self._found(nearest, count)
        self._sql.execute("SET LOCAL enable_sort = on")
        return found

    def _exactly(self, count: int) -> list[Found]:
        notes = f"""
            SELECT key FROM vecmem.readable_notes n
            WHERE project = ANY(%(projects)s) AND {self._condition}"""
        among = f"note IN ({notes})" if self._filtered else "project = ANY(%(projects)s)"
        nearest = f"""
            SELECT key FROM vecmem.passages p WHERE {among} AND vector IS NOT NULL
            ORDER BY {self._distance} + 0"""
        return self._found(nearest, count)

    def wholes(self, notes: Sequence[int]) -> list[Found]:
        """Every passage and cue of each of these notes."""
        keys = "SELECT key FROM vecmem.passages WHERE note = ANY(%(notes)s)"
        return self._found(keys, None, notes=list(notes))

    def usual_cosines(self) -> list[float]:
        """With some passages of some of the projects, whatever the filters."""
        projects = self._values["projects"][:_SAMPLED_PROJECTS]
        query = f"""
            SELECT -{self._distance} AS cosine FROM unnest(%(sampled)s::integer[]) sampled, LATERAL (
                SELECT vector FROM vecmem.passages WHERE project >= sampled AND project <= sampled
                ORDER BY project, key LIMIT %(each)s
            ) p"""
        rows = self._rows(query, sampled=projects, each=_SAMPLE // len(projects))
        return [row.cosine for row in rows if row.cosine is not None]

    def notes(self, keys: Sequence[int]) -> dict[int, Any]:
        return {row.key: row for row in self._sql.execute(_NOTES, [list(keys)])}
