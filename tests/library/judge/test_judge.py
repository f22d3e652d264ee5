import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.benchmarks.datasets import agent_notes
from tests.benchmarks.plain_pairs import AGREEMENTS, CONFLICTS, OTHER_SUBJECTS
from vecmem.core.errors import VecmemError
from vecmem.judge.claims import Passage
from vecmem.judge.judge import MODEL_CANDIDATES, MODEL_REASON, Candidate, judge
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.reading import read
from vecmem.judge.values import find_values

LEXICON = load_lexicon(None)


def answering(contradiction, entailment):
    return lambda pairs: [(contradiction, entailment, 1 - contradiction - entailment)] * len(pairs)


def judged(new, olds, similarity=None, nli=None, lexicon=LEXICON):
    return judge(Passage(new), [Candidate(Passage(old), similarity) for old in olds], lexicon, nli)


def reasons(old, new, similarity=None, nli=None, lexicon=LEXICON):
    return [verdict.reason for verdict in judged(new, [old], similarity, nli, lexicon)]


@pytest.mark.parametrize(("old", "new", "said"), CONFLICTS)
def test_a_conflict_is_found_and_explained(old, new, said):
    for similarity, nli in ((None, None), (0.75, None), (0.75, answering(0.98, 0.01))):
        (reason,) = reasons(old, new, similarity, nli)
        assert said in reason


@pytest.mark.parametrize(("old", "new"), OTHER_SUBJECTS)
def test_a_look_alike_about_another_subject_is_no_conflict_whatever_the_model_says(old, new):
    assert reasons(old, new) == []
    assert reasons(old, new, 0.7) == []
    assert reasons(old, new, 0.7, answering(0.99, 0.0)) == []


@pytest.mark.parametrize(("old", "new"), AGREEMENTS)
def test_a_restatement_is_no_conflict(old, new):
    for one, other in ((old, new), (new, old)):
        assert reasons(one, other) == []
        assert reasons(one, other, 0.9) == []
        assert reasons(one, other, 0.9, answering(0.01, 0.95)) == []


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("Do not cache errors, but cache results", "cache errors"),
        ("Use pathlib instead of string paths", "string paths"),
        ("Global state is forbidden", "Global state"),
        ("Global state is not forbidden", ""),
        ("We replaced Flask with Django", "Flask"),
        ("Leave secrets out of logs", "secrets"),
        ("It is not only fast", ""),
        ("로그에 토큰을 남기지 않는다", "토큰을 남기지"),
        ("未成年玩家需要认证", ""),
    ],
)
def test_a_negation_covers_only_its_own_words(text, denied):
    assert " ".join(word.text for word in read(text, LEXICON).words if word.denied) == denied


@pytest.mark.parametrize(
    "spellings",
    [
        ("90 seconds", "1.5 min", "90s", "90초", "九十秒"),
        ("2 GB", "2048MB", "2Gi"),
        ("2027-03-09", "March 9, 2027", "9th of March", "2027년 3월 9일", "3月9日"),
        ("15:30", "3:30pm", "오후 3시 30분", "下午三点半"),
        ("20,000", "20k", "2万"),
        ("$5", "5 dollars"),
        ("v2.4.1", "2.4.1", "2.4"),
    ],
)
def test_one_value_agrees_with_itself_however_it_is_written(spellings):
    found = [list(find_values(text, LEXICON)) for text in spellings]
    assert [len(values) for values in found] == [1] * len(spellings)
    assert all(found[0][0].value.agrees(values[0].value) for values in found)


def test_every_note_with_the_old_fact_is_named_the_surest_first():
    texts = ["The proxy port is 8080.", "Lunch is at noon.", "The proxy listens on port 7070."]
    verdicts = judged("The proxy port is 9090.", texts)
    assert [verdict.index for verdict in verdicts] == [0, 2]
    assert 1 >= verdicts[0].confidence >= verdicts[1].confidence > 0.5


def test_announcing_a_change_does_not_clash_with_an_unrelated_note():
    for similarity in (None, 0.1, 0.3):
        assert (
            reasons("The cat sleeps 16 hours.", "We moved the standup to 10:00.", similarity) == []
        )


@pytest.mark.parametrize("path", ["./...", "./", "../..", "~/"])
def test_a_path_with_no_name_in_it_is_judged_like_any_other(path):
    verdicts = judged(f"Run go test {path} first.", ["Run go test ./internal/api first."], 0.9)
    assert all(0 < verdict.confidence <= 1 for verdict in verdicts)


def test_the_model_finds_what_no_rule_does():
    old, new = (
        "The admin page is reachable only from the office.",
        "The admin page is reachable from anywhere.",
    )
    assert reasons(old, new, 0.8) == []
    assert reasons(old, new, 0.8, answering(0.99, 0.0)) == [MODEL_REASON]


def test_the_model_is_asked_once_about_a_few_near_english_notes():
    calls = []

    def nli(pairs):
        calls.append(pairs)
        return [(0.0, 0.0, 1.0)] * len(pairs)

    judged("포트는 9090이다", ["포트는 8080이다"], 0.9, nli)
    judged("port is 9090", ["Lunch is at noon."], 0.05, nli)
    assert calls == []
    judged("port is 9090", [f"port is {n}" for n in range(8080, 8088)], 0.9, nli)
    assert [len(pairs) for pairs in calls] == [2 * MODEL_CANDIDATES]


def test_the_cosine_is_ignored_on_korean_and_chinese():
    for old, new in (("포트는 8080이다", "포트는 9090이다"), ("端口是8080", "重试3次")):
        verdicts = [judged(new, [old], cosine) for cosine in (None, 0.1, 0.99)]
        assert len({tuple(verdict.confidence for verdict in each) for each in verdicts}) == 1


def test_the_rules_hold_up_on_the_studio_pairs_without_a_model():
    pairs = agent_notes("pairs", "studio-notes")
    found, alarms = (
        [bool(reasons(p["a"], p["b"])) for p in pairs if p["contradiction"] is side]
        for side in (True, False)
    )
    assert sum(found) / len(found) > 0.75
    assert sum(alarms) / len(alarms) < 0.12


@pytest.mark.parametrize(
    ("words", "old", "new", "before", "after"),
    [
        ("[opposites]\nthawed <> frozen", "Main is frozen now", "Thawed is main", False, True),
        ("[alternatives]\nqueue: zippy, qbert", "Zippy queues jobs", "Jobs queue in qbert", False, True),
        ("[subjects]\ncluster: blue, green", "The proxy port is 81 (blue)", "Green: the proxy port is 82", True, False),
        ("[synonyms]\nmain, trunk", "The default branch is main", "The default branch is trunk", True, False),
        ("[units]\nduration 1209600: sprint, sprints", "Flags live 14 days", "Flags live 2 sprints", None, True),
        ("[negations]\nnie", "Tabs verwenden", "Nie Tabs verwenden", False, True),
    ],
)  # fmt: skip
def test_a_user_extends_the_word_lists(tmp_path, words, old, new, before, after):
    (tmp_path / "mine.txt").write_text(words)
    assert before is None or bool(reasons(old, new)) is before
    assert bool(reasons(old, new, lexicon=load_lexicon(tmp_path))) is after


def test_the_lists_are_loaded_once_and_again_after_an_edit(tmp_path):
    assert load_lexicon(tmp_path / "absent") is load_lexicon(None)
    path = tmp_path / "mine.txt"
    path.write_bytes(
        codecs.BOM_UTF16_LE + "[negations]\r\n안돼요, nie # mine\r\n".encode("utf-16-le")
    )
    first = load_lexicon(tmp_path)
    assert "nie" in first.cues and load_lexicon(tmp_path) is first
    path.write_text("[negations]\nkein\n")
    assert "nie" not in load_lexicon(tmp_path).cues


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"hot <> cold", 1),
        (b"# mine\n[antonyms]", 2),
        (b"[opposites]\n\nhot, cold", 3),
        (b"[opposites]\nhot <>", 2),
        (b"[opposites]\nprod <> production", 2),
        (b"[alternatives]\nred, green", 2),
        (b"[units]\nduration nan: tick", 2),
        (b"[negations]\nnot in a million years", 2),
        (codecs.BOM_UTF8 + b"[negations]\nnie\n\x81\x8d\xff", 3),
    ],
)
def test_a_bad_word_list_is_named_with_its_line(tmp_path, content, line):
    (tmp_path / "mine.txt").write_bytes(content)
    with pytest.raises(VecmemError, match=rf"mine\.txt: line {line}\b") as caught:
        load_lexicon(tmp_path)
    assert caught.value.code == "bad_config"


PIECES = sorted({word for pair in CONFLICTS + AGREEMENTS for word in " ".join(pair[:2]).split()})
PIECES += [
    *".,;:()`/-$",
    "9" * 400,
    "0 ms",
    "./...",
    "one",
    "a",
    "前",
    "时",
    "没有",
    "就",
    "없이",
    "보다",
    "İ",
]
notes = st.text(max_size=80) | st.builds(
    str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(PIECES), max_size=14)
)


@given(notes, st.lists(notes, max_size=4), st.none() | st.floats())
def test_any_texts_get_well_formed_verdicts(new, olds, similarity):
    verdicts = judged(new, olds, similarity, answering(0.9, 0.05))
    assert len({verdict.index for verdict in verdicts}) == len(verdicts)
    for verdict in verdicts:
        assert verdict.index in range(len(olds)) and 0 < verdict.confidence <= 1
        assert 0 < len(verdict.reason) < 160 and "\n" not in verdict.reason


@given(notes)
def test_no_text_contradicts_itself(text):
    assert reasons(text, f" {text} ", 1.0, answering(0.99, 0.0)) == []


@given(st.integers(1000, 9999), st.integers(1000, 9999))
def test_a_port_conflicts_exactly_when_it_differs(old, new):
    for form in ("The port is {}.", "포트는 {}이다.", "端口是{}。"):
        assert bool(reasons(form.format(old), form.format(new))) is (old != new)
