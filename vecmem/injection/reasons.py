"""`hot-context --explain`: why each memory was shown, offered or passed over."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vecmem.injection.delivery import Delivered
from vecmem.text.titles import made_title

if TYPE_CHECKING:
    from vecmem.injection.prompts import Weighed


@dataclass(frozen=True)
class Reason:
    """`verdict` is shown, offered or passed over. `signals` add up to the log-odds of relevance."""

    id: str
    title: str
    verdict: str
    why: str
    probability: float | None = None
    shared: tuple[str, ...] = ()
    signals: dict[str, float] = field(default_factory=dict)


def _unweighed(each: Delivered) -> Reason:
    why = "it was used lately"
    if each.pick.asked:
        why = each.pick.why
    elif each.pick.handoff:
        why = "it is the last conversation's handoff"
    elif each.memory.pinned:
        why = "it is pinned"
    return Reason(each.memory.id, each.memory.title, "shown", why)


def _weighed(each: Weighed, delivered: Delivered | None) -> Reason:
    verdict, why = "passed over", each.why or "this conversation has it, or the block is full"
    if delivered and delivered.pick.shown:
        verdict, why = "shown", "it is likely to bear on the prompt"
    elif delivered:
        verdict, why = "offered", "it may bear on the prompt"
    judgement = each.scored.judgement
    parts = judgement.parts if judgement else {}
    return Reason(
        each.row.id,
        each.row.title or made_title(each.row.text),
        verdict,
        why,
        probability=round(each.scored.probability, 3),
        shared=judgement.shared[:10] if judgement else (),
        signals={name: round(part, 2) for name, part in parts.items() if part},
    )


def reasons(weighed: Sequence[Weighed], delivered: Sequence[Delivered]) -> list[Reason]:
    unweighed = [each for each in delivered if each.pick.probability is None]
    told = {each.pick.key for each in unweighed}
    given = {each.pick.key: each for each in delivered}
    found = [
        _weighed(each, given.get(each.row.key)) for each in weighed if each.row.key not in told
    ]
    return [*map(_unweighed, unweighed), *found]
