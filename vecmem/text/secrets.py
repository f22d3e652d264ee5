"""Mask keys, tokens and passwords before a text is written anywhere.

A secret is known by its issuer's prefix, by its place in a command or an address, or by the name
that it is given. It is never known only by looking random: a git SHA and a UUID look random too.

Every stored text passes through here. So each finder looks for plain cues first, and compiles no
pattern until it has seen one. It then reads a window of fixed size, which keeps the time linear.
"""

from __future__ import annotations

import re

from vecmem.core.errors import invalid
from vecmem.core.records import MASK
from vecmem.text.masking import issuers, named, places
from vecmem.text.masking.values import Found

_MOST_PASSES = 4


def _lowered(text: str) -> str:
    """In lower case with every character in its place, and without the names that masks hold."""
    if "[masked " in text:
        text = re.sub(MASK, lambda mask: "\0" * len(mask[0]), text)
    return text.replace("İ", "i").lower()  # the one letter whose lower case is longer


def _secrets(text: str) -> list[Found]:
    """In order, and apart. Of two that start together, the surer finder names the kind."""
    lowered = _lowered(text)
    found = [*issuers.find(text), *places.find(text, lowered), *named.find(text, lowered)]
    if not found:
        return found
    apart: list[Found] = []
    for secret in sorted(found, key=lambda each: each.start):
        if not apart or secret.start >= apart[-1].stop:
            apart.append(secret)
        elif secret.stop > apart[-1].stop:
            apart[-1] = apart[-1]._replace(stop=secret.stop)
    return apart


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced by `[masked KIND]`, and the kind of each."""
    kinds: list[str] = []
    for _ in range(_MOST_PASSES):  # a mask can bare the edge of a secret that touched it
        if not (found := _secrets(text)):
            break
        kept, copied = list[str](), 0
        for secret in found:
            kept += text[copied : secret.start], f"[masked {secret.kind}]"
            copied = secret.stop
            kinds.append(secret.kind)
        text = "".join(kept) + text[copied:]
    return text, kinds


def secret_in_name(name: str) -> str | None:
    """The kind of secret that an id or a path holds, if that is beyond doubt.

    `token:4f9a0c2e71` is a usual way to build a key, so only `=` gives a value to a name here.
    """
    for secret in issuers.find(name):
        return secret.kind
    if "=" not in name and "://" not in name:
        return None
    for secret in _secrets(name):
        if name[: secret.start].endswith("=") or "://" in name[: secret.start]:
            return secret.kind
    return None


def refuse_secret_name(field: str, name: str | None) -> None:
    """A name cannot be masked: two would become one, and neither could be asked for again."""
    if name and (kind := secret_in_name(name)):
        raise invalid(
            f"{field} holds a secret ({kind}), and a name cannot be masked",
            f"give another {field}",
        )
