"""Mark which words of a clause are denied: the scope of "not", "forbidden" and "instead of"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from vecmem.judge.lexicon import Cue
from vecmem.judge.tokens import Token

KOREAN_REACH = 2  # a negation at the end of a clause covers the verb and its object
_COPULAS = frozenset(
    "is are was were be been being stays remains now not strictly 是 被 已 已经".split()
)
_BARE_VERBS = frozenset(
    "allow permit enable disable avoid skip stop omit ban forbid exclude turn switch leave".split()
)
_DESTINATIONS = frozenset(
    {"to", "with", "for", "by", "in favour of", "in favor of", "onto", "into"}
)


def _content(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.weight]


def _is_korean(token: Token) -> bool:
    return "가" <= token.text[:1] <= "힣"


def _up_to(tokens: Sequence[Token], words: frozenset[str]) -> Sequence[Token]:
    end = next((at for at, t in enumerate(tokens) if t.text.lower() in words), len(tokens))
    return tokens[:end]


def _forward(tokens: Sequence[Token]) -> Sequence[Token]:
    """In "never deploy without a review" the review is no part of what "never" covers."""
    ends = {Cue.CONTRAST, Cue.NEGATION, Cue.BEFORE, Cue.AFTER}
    for at, token in enumerate(tokens):
        if token.cues & ends and _content(tokens[:at]):
            return tokens[:at]
    return tokens


def _subject_is_meant(before: Sequence[Token], cue: Token, after: Sequence[Token]) -> bool:
    """Tells "tabs are banned in YAML" from "we banned tabs"."""
    if _is_korean(cue) or cue.text.lower() in ("on", "off") or not _content(after):
        return True
    passive = bool(before) and (before[-1].text.lower() in _COPULAS or before[-1].key == "not")
    if after[0].text.lower() in ("by", "in", "for", "at"):
        return bool(_content(before))
    # After "not", a bare verb is active: "do not allow tabs".
    word = cue.text.lower().split()[0]
    return passive and word not in _BARE_VERBS and not word.endswith("ing")


def _banned(before: Sequence[Token], cue: Token, after: Sequence[Token]) -> Sequence[Token]:
    if _subject_is_meant(before, cue, after):
        return _content(before)[-KOREAN_REACH:] if _is_korean(cue) else before
    ahead = _forward(after)
    return _up_to(ahead, _DESTINATIONS) if Cue.CHANGE in cue.cues else ahead


def _negated(before: Sequence[Token], cue: Token, after: Sequence[Token]) -> Sequence[Token]:
    if _is_korean(cue) or Cue.NEGATION_AFTER in cue.cues:
        if Cue.NEGATION in cue.cues and _content(after):
            return [*_content(before)[-1:], *_content(after)[:1]]
        return [*_content(before)[-KOREAN_REACH:], *(t for t in before[-2:] if Cue.BAN in t.cues)]
    for at, token in enumerate(after[:3]):
        # "Not allowed" is a ban, and "not banned" takes one back.
        if token.cues & {Cue.BAN, Cue.PERMISSION} and not _content(after[:at]):
            return [token, *_banned([*before, cue, *after[:at]], token, after[at + 1 :])]
    if (after and Cue.LIMIT in after[0].cues) or any(Cue.COMPARISON in t.cues for t in after):
        return []  # "not only" adds, and "not more than" sets a bound
    if not _content(after):
        return before
    # In "no logs older than 7 days" the number is asserted, though the logs are denied.
    return [t for t in _forward(after) if not t.value or t in _content(after)[:2]]


def _scopes(clause: Sequence[Token]) -> Iterator[Sequence[Token]]:
    seen: set[Cue] = set()
    for at, token in enumerate(clause):
        if token.weight:
            continue
        before, after, word = clause[:at], clause[at + 1 :], token.text.lower()
        if token.cues & {Cue.NEGATION, Cue.NEGATION_AFTER}:
            yield _negated(before, token, after)
        elif Cue.BAN in token.cues:
            yield _banned(before, token, after)
        elif word == "out" and any(t.key in ("keep", "leav") for t in before[:2]):
            yield _content(before)[1:]
        elif Cue.CONTRAST in token.cues:
            yield _forward(after)
        elif Cue.CONTRAST_AFTER in token.cues:
            topic = max((n + 1 for n, t in enumerate(before[:-1]) if t.topic), default=0)
            yield _content(before[topic:])[-KOREAN_REACH:]
        elif Cue.REPLACEMENT in token.cues:
            passive = after and after[0].text.lower() in _DESTINATIONS
            yield before if passive else _up_to(after, _DESTINATIONS)
        elif Cue.PREFERENCE in seen and word in ("over", "to", "than") and clause[at - 1].weight:
            yield _up_to(after, frozenset({"in", "for", "on"}))
        elif Cue.CHANGE in seen and word in ("from", "off"):
            yield _up_to(after, _DESTINATIONS)
        elif word in ("从", "由", "에서") and any(Cue.CHANGE in t.cues for t in after):
            yield before[-1:] if word == "에서" else _content(after)[:1]
        seen |= token.cues


def _states_a_prerequisite(clause: Sequence[Token]) -> bool:
    """Never deploying without a review denies neither the deploy nor the review."""
    negations = [t for t in clause if t.cues & {Cue.NEGATION, Cue.NEGATION_AFTER}]
    if any(Cue.PREREQUISITE in token.cues for token in clause):
        bans = [token for token in clause if Cue.BAN in token.cues and Cue.CHANGE not in token.cues]
        return any(Cue.PREREQUISITE not in token.cues for token in (*negations, *bans))
    return len(negations) > 1 and negations[0].text in ("没有", "没", "未", "不")


def mark_denials(clause: Sequence[Token]) -> None:
    """Two denials of one word cancel out."""
    if _states_a_prerequisite(clause):
        for token in clause:
            token.aside = True
        return
    for scope in _scopes(clause):
        for token in scope:
            token.denied = not token.denied
