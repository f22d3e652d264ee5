import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import ids, relevant
from vecmem import Vecmem, VecmemError

FILLER = "The committee reviewed the quarterly minutes and noted nothing of consequence. "


def store_all(memory, **texts):
    memory.import_records({"id": id, "text": text} for id, text in texts.items())


def test_a_paraphrase_is_found_by_meaning(notes):
    hit = notes.recall("how long do we retain DB snapshots?")[0]
    assert (hit.id, hit.relevant) == ("db-backups", True)


def test_nothing_relevant_is_an_answer_and_credits_nothing(notes):
    for query in ("how do I boil an egg?", "the", "오늘 점심 뭐 먹을까?", "明天天气怎么样"):
        hits = notes.recall(query)
        assert (relevant(hits), hits.reinforced) == ([], False)
    assert not any(each.uses for each in notes.list())


@pytest.mark.parametrize(
    "query", ["foo-bar", "a:b", '"', "NOT", "%", "*", "--force", "a AND (b", "a\0b", "🙂", "İ ﬁ ½"]
)
def test_query_syntax_is_plain_text(memory, query):
    store_all(memory, one=f"Never type {query} here.", other="Lunch is at noon.")
    hits = memory.recall(query)
    assert len(hits) == 2
    assert hits[0].id == "one" or not any(c.isalnum() for c in query)


def test_any_query_is_answered(notes):
    @settings(max_examples=60)
    @given(st.text(min_size=1).filter(lambda text: text.strip().strip("\ufeff\u200b\0")))
    def answers(query):
        scores = [hit.score for hit in notes.recall(query, reinforce=False)]
        assert len(scores) == 5
        assert scores == sorted(scores, reverse=True)

    answers()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("c++", "cpp"), ("C#", "sharp"), ("c", "c"), ("user id", "camel"), ("userid", "camel"),
        ("MAX_RETRY_COUNT", "snake"), ("max retry", "snake"), ("배포를", "korean"), ("缓存", "chinese"),
        ("デプロイ", "japanese"), ("会議室", "japanese"), ("cafe", "accent"), ("ＲＥＤＩＳ", "chinese"),
    ],
)  # fmt: skip
def test_code_words_and_other_scripts_are_found(memory, query, expected):
    store_all(
        memory,
        c="The driver is written in C.",
        cpp="The driver is written in C++.",
        sharp="The driver is written in C#.",
        camel="Every event carries a userId.",
        apart="The user wants the build id shown.",
        snake="Set MAX_RETRY_COUNT to 5.",
        korean="배포는 금요일",
        chinese="清理redis缓存",
        japanese="デプロイの前に会議室で確認する。",
        accent="Meet at the Café.",
    )
    assert relevant(memory.recall(query))[:1] == [expected]


def test_a_fact_after_three_thousand_words_is_found_and_shown_alone(notes):
    notes.store(
        FILLER * 280 + "The spare key to the server room is with the night porter.", "minutes"
    )
    hit = notes.recall("who has the spare key to the server room?")[0]
    assert (hit.id, hit.relevant) == ("minutes", True)
    assert "night porter" in hit.passage
    assert len(hit.passage) < 700
    assert [hit.passage[start:end] for start, end in hit.highlights] == [
        "spare",
        "key",
        "server",
        "room",
    ]


@pytest.mark.parametrize(
    "layout", ["{filler}{question}", "{question} {filler}", "{bare} {question}"]
)
def test_boilerplate_does_not_bury_the_question(notes, layout):
    query = layout.format(
        filler=FILLER * 60,
        bare="lorem ipsum dolor " * 300,
        question="Which Postgres version are we on?",
    )
    assert relevant(notes.recall(query))[0] == "pg-version"


def conversation(*turns, thread="chat", **more):
    return [
        {"id": f"{thread}{n}", "thread": thread, "speaker": who, "text": text} | more
        for n, (who, text) in enumerate(turns)
    ]


def test_a_reply_is_found_through_its_question(memory):
    small_talk = [
        ("Ana", "Lovely weather today."),
        ("Ben", "It really is."),
        ("Ana", "See you soon."),
    ]
    memory.import_records(
        conversation(
            *small_talk, ("Ana", "What did you name the puppy?"), ("Ben", "Biscuit!"), *small_talk
        )
    )
    memory.import_records(conversation(("Ben", "Marmalade!"), *small_talk, thread="other"))
    assert set(ids(memory.recall("what is the name of the puppy?", 2))) == {"chat3", "chat4"}


@pytest.mark.parametrize("speaker", ["Ana", "Ben", "민수"])
def test_a_speaker_named_in_the_query_comes_first(memory, speaker):
    for who in ("Ana", "Ben", "민수"):
        memory.import_records(conversation((who, "I prefer tea in the morning."), thread=who))
    assert memory.recall(f"what does {speaker} prefer to drink?")[0].speaker == speaker


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("on 8 May 2023", "2023-05-08"), ("on May 8th, 2023", "2023-05-08"), ("on 2025-10-20", "2025-10-20"),
        ("in October", "2025-10-20"), ("in 2023", "2023-05-08"), ("yesterday", "2026-03-01"),
        ("last month", "2026-02-10"), ("2023년 5월에", "2023-05-08"), ("2025年10月20日", "2025-10-20"),
    ],
)  # fmt: skip
def test_a_date_named_in_the_query_comes_first(memory, clock, when, expected):
    days = ("2023-05-08", "2025-10-20", "2026-02-10", "2026-03-01")
    memory.import_records(
        {"id": day, "text": "We went hiking in the hills.", "created_at": day} for day in days
    )
    assert memory.recall(f"hiking {when}")[0].id == expected


def test_a_query_that_names_only_a_day_gets_that_day(notes, clock):
    notes.store("Swapped the office router.", "router", created_at="2026-03-01 09:00")
    assert relevant(notes.recall("what happened yesterday?")) == ["router"]
    assert ids(notes.recall("what happened yesterday?", 1)) == ["router"]


def test_the_parts_of_a_score_add_up(memory):
    memory.import_records(
        conversation(
            ("Ana", "Where is the meeting?"), ("Ben", "In the library."), created_at="2023-05-08"
        )
    )
    for hit in memory.recall("where did Ben say the meeting was in May 2023?"):
        assert sum(hit.explanation[3:]) == pytest.approx(hit.score, abs=1e-3)


def test_filters_narrow_recall_and_list(memory):
    memory.store(
        "Deploy by hand.", "old", created_at="2024-01-31 18:00", kind="episodic", tags="ops,Old"
    )
    memory.store("Deploy by script.", "new", created_at="2025-06-01", kind="procedural", tags="ops")
    for filters, expected in [
        ({"kind": "episodic"}, ["old"]), ({"tags": ["ops", "old"]}, ["old"]), ({"since": "2025-01-01"}, ["new"]),
        ({"until": "2024-01-31"}, ["old"]), ({"tags": "%"}, []),
    ]:  # fmt: skip
        assert ids(memory.recall("deploy", **filters)) == ids(memory.list(**filters)) == expected


def random_vectors(memory, count, seed=1):
    """Records that bring vectors, since embedding thousands would make the suite slow."""
    model, rng = memory.init().model.fingerprint, random.Random(seed)
    pool = [rng.gauss(0, 1) for _ in range(count + 384)]
    return [
        {"id": f"n{n}", "text": f"Deploy note {n}.", "model": model, "vectors": [pool[n : n + 384]]}
        for n in range(count)
    ]


@pytest.mark.slow
def test_a_filter_that_matches_five_of_twenty_thousand_gets_all_five(
    memory, home, no_model, monkeypatch
):
    records = random_vectors(memory, 20_000)
    for n, record in enumerate(records):
        record |= {"tags": ["rare"] * (n % 4000 == 7), "project": "small" if n < 3 else None}
        record |= {"kind": "episodic" if n % 10 == 0 else "semantic"}
    memory.import_records(records)
    rare = {f"n{n}" for n in range(7, 20_000, 4000)}
    memory.store("The office plant is watered on Mondays.", "plant")
    for in_memory in (30_000, 0):
        monkeypatch.setattr("vecmem.recall.resident.UP_TO", in_memory)
        assert set(ids(memory.recall("something else entirely", 10, tags="rare"))) == rare
        assert len(memory.recall("something else entirely", 10, project="small")) == 3
        assert {hit.kind for hit in memory.recall("anything", 50, kind="episodic")} == {"episodic"}
        assert len(memory.recall("anything", 1000)) == 1000
        assert ids(memory.recall("who looks after the greenery at work?", 1)) == ["plant"]
    no_model()
    with Vecmem(home) as offline:
        assert set(ids(offline.recall("deploy", 10, tags="rare"))) == rare


def test_at_most_three_relevant_hits_are_credited(memory):
    store_all(memory, **{f"n{n}": f"Deploy checklist, step {n}." for n in range(5)})
    hits = memory.recall("deploy checklist", layer="implicit")
    assert (len(relevant(hits)), hits.credited) == (5, ids(hits)[:3])
    assert [use.layer for use in memory.show(hits[0].id).use_log] == ["implicit"]
    memory.recall("deploy checklist", reinforce=False)
    assert sum(each.uses for each in memory.list()) == 3


@pytest.mark.parametrize(
    "given", [{"query": " "}, {"limit": 0}, {"limit": 1001}, {"since": "soon"}, {"project": "nope"}]
)
def test_a_bad_request_is_an_error_and_not_an_empty_answer(memory, given):
    with pytest.raises(VecmemError):
        memory.recall(**{"query": "deploy"} | given)
