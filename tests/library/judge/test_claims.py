from hypothesis import given
from hypothesis import strategies as st

from vecmem.judge.claims import LONGEST_CLAIM, Passage

NOTE = """\
# Mailer

It sends **all** mail, e.g. receipts. See [the guide](guide.md) for `a. B` first.

## Limits

Each worker has:
- 2 GB of
  memory
- [x] one queue

```sh
serve --port 80
```

| Queue | Size |
|---|---|
| bulk | 500 |

1. Drain it.
Is it empty?
"""


def test_claims_are_sentences_items_and_rows_without_markup_or_code():
    assert [claim.text for claim in Passage(NOTE).claims] == [
        "It sends all mail, e.g. receipts.",
        "See the guide for `a. B` first.",
        "2 GB of memory",
        "one queue",
        "bulk : 500",
        "Drain it.",
    ]


def test_a_claim_knows_what_it_stands_under():
    _, second, item, _, row, step = Passage(NOTE).claims
    assert second.opening == "It sends all mail, e.g. receipts."
    assert all(words in item.headings for words in ("Mailer", "Limits", "Each worker has"))
    assert (row.label, step.label) == ("bulk", "1")


def test_a_passage_has_its_own_claims_under_the_headings_of_its_note():
    start = NOTE.index("- [x]")
    (claim,) = Passage(NOTE, start, NOTE.index("```")).claims
    assert NOTE[slice(*claim.span)] == "one queue"
    assert "Limits" in claim.headings


PIECES = [
    "# ",
    "- ",
    "1. ",
    "|",
    "---",
    "```",
    "`",
    "**",
    "> ",
    "\n",
    "\r\n",
    ". ",
    "。",
    "A",
    " b",
    ":",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_the_claims_of_any_text_lie_in_it_in_order(text):
    done = 0
    for claim in Passage(text).claims:
        start, stop = claim.span
        assert done <= start < stop <= len(text)
        assert 0 < len(claim.text) <= 2 * LONGEST_CLAIM
        done = stop
