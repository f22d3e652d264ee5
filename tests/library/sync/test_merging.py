"""Merging states, with no store."""

from dataclasses import replace
from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from vecmem.sync import bodies
from vecmem.sync.state import DEFAULTS, State, Text, merge

FIRST = State(bytes(16), Text("first"), DEFAULTS | {"id": "note", "created_at": 1.5e9})
VALUES = {"pinned": (True, False), "tags": (("a",), ("b", "배포")), "forgotten_at": (None, 1.6e9)}


@st.composite
def histories(draw):
    """States that each come from an earlier one, by an edit, a use or a change to a field."""
    states = [FIRST]
    for clock in range(1, draw(st.integers(2, 8))):
        old, stamp, at = draw(st.sampled_from(states)), f"{clock:016x}{clock:08x}", 1.7e9 + clock
        name = draw(st.sampled_from(["text", "text", "use", *VALUES]))
        if name == "text":
            after = tuple(filter(None, (*old.text.after, old.text.stamp)))
            text = Text(f"text {clock}", stamp, after, at)
            states.append(replace(old, text=text, history=(*old.history, (at, old.text.words))))
        elif name == "use":
            states.append(replace(old, uses=(*old.uses, (at, "explicit", 1.0))))
        else:
            states.append(old.with_value(name, draw(st.sampled_from(VALUES[name])), stamp))
    return states


def merged(states):
    return reduce(lambda ours, theirs: merge(ours, theirs, ties=tuple(DEFAULTS))[0], states)


@given(histories(), st.randoms())
def test_any_order_and_any_repeats_give_one_state(states, rng):
    again = states * 2
    rng.shuffle(again)
    assert merged(again) == merged(states)


@given(histories())
def test_of_two_texts_none_is_lost_and_both_sides_split_alike(states):
    one, other = states[-2:]
    state, split = merge(one, other, ties=())
    kept = {state.text.words, split and split.text.words, *(words for _, words in state.history)}
    assert {one.text.words, other.text.words} <= kept
    assert merge(other, one, ties=())[1] == split


@given(histories())
def test_a_state_is_the_same_after_travelling(states):
    body = bodies.to_body(states[-1], lambda key: None)
    assert bodies.from_body(FIRST.uid, body, lambda _: 0, may_be_unmasked=True) == states[-1]
