"""A company's worth of notes, made from real ones as in the scale benchmark."""

import struct
from dataclasses import dataclass

import numpy as np

from tests.benchmarks import datasets
from tests.benchmarks.harness import vectors_of
from tests.benchmarks.scale import NATURAL, NOISE
from vecmem.text.terms import index_terms

PROJECTS = 100
_BLOCK = 10_000


@dataclass(frozen=True)
class Note:
    key: int
    project: int
    text: str
    terms: str
    vector: np.ndarray


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _texts(data):
    return [record["text"] for record in datasets.natural(data, NATURAL)]


def model(data):
    return vectors_of(_texts(data))[0]


def notes(data, count):
    """The natural texts, and then half of one with half of another, under a perturbed blend of their vectors."""
    texts = _texts(data)
    real = np.array([matrix[0] for matrix in vectors_of(texts)[1]])
    heads, tails = [t[: len(t) // 2] for t in texts], [t[len(t) // 2 :] for t in texts]
    head_terms, tail_terms = list(map(index_terms, heads)), list(map(index_terms, tails))
    for start in range(0, count, _BLOCK):
        rng = np.random.default_rng(start)
        others, projects = rng.integers(NATURAL, size=_BLOCK), rng.integers(PROJECTS, size=_BLOCK)
        noise = rng.standard_normal(real.shape, np.float32) * NOISE / real.shape[1] ** 0.5
        vectors = _unit(_unit(real + real[others]) + noise if start else real)
        for at, other in enumerate(others[: count - start]):
            text = f"{heads[at]} {tails[other]}" if start else texts[at]
            terms = f"{head_terms[at]} {tail_terms[other]}" if start else index_terms(text)
            yield Note(start + at + 1, int(projects[at]) + 1, text, terms.strip(), vectors[at])


def as_halfvec(vector):
    """pgvector's binary form, for COPY."""
    return struct.pack(">hh", len(vector), 0) + vector.astype(">f2").tobytes()


def _copy(sql, table, types, rows):
    with sql.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(types.split())
        for row in rows:
            copy.write_row(row)


def load_passages(sql, data, count):
    """The index is built afterwards, which is several times as quick as adding to it."""
    (index,) = sql.execute(
        "SELECT pg_get_indexdef('vecmem.passages_by_meaning'::regclass)"
    ).fetchone()
    sql.execute("DROP INDEX vecmem.passages_by_meaning")
    rows = (
        (n.key, n.key, n.project, 0, len(n.text), False, n.terms, as_halfvec(n.vector))
        for n in notes(data, count)
    )
    _copy(sql, "vecmem.passages", "int8 int8 int4 int4 int4 bool text bytea", rows)
    sql.execute(index)


def load_the_rest(sql, data, count):
    """What pushes and their triggers would have made beside the passages, but for the log."""
    sql.execute("CREATE TEMPORARY TABLE texts (key bigint, project integer, text text)")
    _copy(sql, "texts", "int8 int4 text", ((n.key, n.project, n.text) for n in notes(data, count)))
    sql.execute("""
        INSERT INTO vecmem.notes OVERRIDING SYSTEM VALUE
        SELECT key, project, decode(md5(key::text), 'hex'), '1', false, 'someone', 'm' || key, NULL,
            'semantic', 'P3', 1.7e9 + key * 30, NULL, '{}', '{}', left(text, 60), text FROM texts;
        INSERT INTO vecmem.words
        SELECT DISTINCT ON (term, key) key, project, term
        FROM vecmem.passages, unnest(string_to_array(terms COLLATE "C", ' ')) term ORDER BY term, key;
        INSERT INTO vecmem.projects (key, name, passages) OVERRIDING SYSTEM VALUE
        SELECT project, 'project-' || project, count(*) FROM texts GROUP BY project;
        SELECT setval(pg_get_serial_sequence('vecmem.projects', 'key'), max(project)) FROM texts""")
    sql.execute("VACUUM ANALYZE")
