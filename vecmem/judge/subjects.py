"""Claims that are plainly about two things: other hosts, tickets, events, rows or steps."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from vecmem.judge.claims import Claim
from vecmem.judge.differences import Pair
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading, read
from vecmem.text.outline import TRAIL

_COMMIT = re.compile("[0-9a-f]{7,40}")
_BARE = 1.2  # words that two claims share
_PRESENT = frozenset("is are be being has have stay stays get gets must should will".split())
_PAST = frozenset(
    "was were had did took ran went broke got came hit fell lost made found sent wrote met".split()
)


def is_past(reading: Reading) -> bool:
    """Whether it tells of something that happened, and not of how things are."""
    for clause in reading.clauses:
        for token in clause:
            word = token.text.lower()
            if word in _PRESENT or (token.verb and word.endswith("s")):
                return False
            if word in _PAST or (token.verb and word.endswith(("ed", "했다", "었다", "았다"))):
                return True
    return False


def _marks(reading: Reading, lexicon: Lexicon, is_setting: bool) -> Iterator[tuple[str, str]]:
    """Each kind of thing that it is about, and which one."""
    text, words = reading.text, reading.words
    for before, word in zip((None, *words), words, strict=False):
        if word.denied or (word.key in lexicon.capitalised and not word.text[0].isupper()):
            continue
        for group in lexicon.subjects.get(word.key, ()):
            yield group, word.key
        if not any(map(str.isdigit, word.text)):
            continue
        label = before if before and text[before.end : word.start] in (" ", " #", "#") else None
        leads = is_setting or word in reading.subject or label in reading.subject
        if text[word.start - 1 : word.start] == "#" or (label and Cue.TICKET in label.cues):
            yield "ticket", word.key
        elif word.value and word.value.dimension == "date":
            opens = not text[: word.start].strip("[( ").lower().removeprefix("on")
            if is_setting or opens or is_past(reading):
                yield "date", str(word.value.parts[1:])
        elif word.value:
            is_numbered = label and leads and Cue.LABEL in label.cues and word.text.isdigit()
            # "Version 2.3 added …" tells of an event.
            if label and (
                is_numbered or (label is words[0] and not label.verb and is_past(reading))
            ):
                yield label.key, word.key
        elif _COMMIT.fullmatch(word.text) and is_past(reading):
            yield "commit", word.key
        elif leads or is_past(reading):
            yield re.sub(r"\d+", "0", word.key), word.key  # build-01, PROJ-123


@lru_cache(maxsize=4096)
def _subjects(claim: Claim, lexicon: Lexicon) -> dict[str, set[str]]:
    """A claim's own words count before its paragraph's, and those before its headings'."""
    found: dict[str, set[str]] = {}
    for text in (claim.headings, claim.opening, claim.text):
        own = defaultdict(set)
        for kind, which in _marks(read(text, lexicon), lexicon, text is claim.headings):
            own[kind].add(which)
        found |= own
    if claim.label:
        found["step" if claim.label.isdigit() else "row"] = {claim.label}
    return found


def _lists_what_not_to_do(claim: Claim, lexicon: Lexicon) -> bool:
    """An item under "Never do this" says the reverse of its words."""
    lead = read(claim.headings.rpartition(TRAIL)[2], lexicon)
    is_negative = Cue.NEGATION in lead.cues or Cue.BAN in lead.cues
    return is_negative and len(lead.words) <= 2 and not read(claim.text, lexicon).denied


def _have_other_settings(old: Claim, new: Claim, pair: Pair) -> bool:
    """A bare line such as "Port: 80" or "It takes an hour" is about what stands above it."""
    lexicon = pair.lexicon
    for ours, theirs in ((old.opening, new.opening), (old.headings, new.headings)):
        if (
            ours
            and theirs
            and Pair(read(ours, lexicon), read(theirs, lexicon), lexicon).subject_differs
        ):
            return True
    above = [read(f"{claim.headings} {claim.opening}", lexicon) for claim in (old, new)]
    sides = (above[0], above[1], pair.new), (above[1], above[0], pair.old)
    return pair.in_order <= _BARE and all(
        any(not (other.mentions(word) or said.mentions(word)) for word in own.words)
        for own, other, said in sides
    )


def are_apart(old: Claim, new: Claim, pair: Pair) -> bool:
    """A move from one environment to another may be announced; one between two hosts is two facts."""
    lexicon = pair.lexicon
    ours, theirs = _subjects(old, lexicon), _subjects(new, lexicon)
    kinds = ours.keys() & theirs.keys() - (lexicon.subject_groups if pair.announcement else set())
    return (
        any(ours[kind].isdisjoint(theirs[kind]) for kind in kinds)
        or pair.is_look_alike
        or _lists_what_not_to_do(old, lexicon) != _lists_what_not_to_do(new, lexicon)
        or (not pair.announcement and _have_other_settings(old, new, pair))
    )
