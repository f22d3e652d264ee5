"""Secrets that are given to a name, in code, in a file of settings or in a sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vecmem.text.masking import naming
from vecmem.text.masking.naming import Name, Sort
from vecmem.text.masking.values import (
    WINDOW,
    Found,
    Look,
    Value,
    line_before,
    places_of,
    value_at,
    whole,
)

_CLOSE = r"""(?:\\?["'`]|\*\*)?\]?"""
_TYPE = r"(?:: ?[&\w.\[\]]{2,20}\??| string|\[\])"
_ASSIGNS = rf"{_CLOSE}(?:{_TYPE}(?= ?=))?[ \t]*(?::=|=>|\?=|=(?!=)|:\*\*|:(?!:)|：)[ \t]*"
_IN_CODE = "|".join(
    (
        r"""["']?,?\s+["']?value["']? ?[=:] ?""",  # name: PASSWORD, value: …
        r"""\(\s*(?=["'])""",  # setPassword("…")
        r"""\\?["'],[ \t]*(?=\\?["'])""",  # put("password", "…")
        r"""["'\])]* (?:\|\||\?\?|or|===?) (?=["'])""",  # env.PASSWORD || "…"
        r""""?(?: \w+="[^"]*")*>\s*(?=[^<\s]+\s*</)""",  # <password>…</password>
        r"""" \{[^{}]*?\bdefault *= *""",  # a variable of Terraform
        r":[ \t]*[|>][+-]?\s+",  # a block of YAML
        r""" ?= ?\w*\(["'][^"']*["'], ?(?=["'])""",  # auth=("user", "…")
    )
)
_LINKS = (
    "is|was|are|be|now|reads|ist|lautet|es|est|é|è|är|er|jest|je|là|adalah|это"
    "|[=:：/|—–→-]|->|=>|--body|--value"
)
_LINKED = rf"(?i)(?:(?:^|\s)(?:{_LINKS})|[:：=是为為はを은는])[\s*「“«]*$"
_CHANGED = r"(?i)\b(?:set|reset|chang|updat|rotat)"
# "The password for the wiki is …" gives one. "The password page is …" does not.
_OF = (
    r"(?i)\s*(?:(?:for|of|on|to|in|at|is|are|was|has|für|von|zu[mr]?|de[lrs]?|du|d[aoi]|dell[ao]|para"
    r"|pour|per|van|voor|till|för|til|от|для|к)\b|\(|[^\x00-\u05ff]|$)"
)
_REST_OF_SENTENCE = r"(?=[\s,:*`]|'s |[^\x00-\x7f])(?:[^.!?;。；\0\n]++|[.!?;](?=\S)|(?<=:)\n)*+"
_CANDIDATE = r"""(?<![!-9;-~À-ɏ])["'`(]?[!-~]{6,}"""
_PLAIN_WORDS = r"[`(]?(?:[A-Z]?[a-z]{1,15}+(?:[-_./`),:]++|$))++"
_MOST_WORDS_BETWEEN = 9
_MOST_NAMES_BETWEEN = 1  # past that, a value is theirs; and a run of names costs no more than a few
_STANDS_BEFORE = r"(\S{6,}) (?:as|is) (?:the|an?|your|my|our|its) (?:\w+ ){0,3}$"
_FOREIGN = naming.OTHER_PASSWORDS + naming.OTHER_KEYS
_ASCII_CUES = [*naming.ENGLISH, *filter(str.isascii, _FOREIGN)]
# The others by their rarest letter, since one letter is far quicker to look for than a word.
_OTHER_CUES = {
    letter: [cue for cue in _FOREIGN if max(cue) == letter]
    for letter in map(max, _FOREIGN)
    if not letter.isascii()
}
_HASH = r"[0-9a-f-]+|[0-9A-F-]+"


def _least_when_assigned(text: str, name: Name, sign: str, value: Value) -> Look:
    """How much a value must look like a secret, when code or settings give it to this name."""
    spelt, before = text[name.start : name.stop], line_before(text, name.start)
    is_variable = spelt.isupper() and sign == "="
    if name.sort is Sort.PASSWORD:
        is_whole_line = not before.strip(" \t-") and not text[value.stop : value.stop + 1].strip()
        is_setting = is_whole_line and sign in ("=", ": ") and not spelt.istitle()
        is_setting = is_setting and not text.startswith(" ", value.stop)
        is_flag = spelt.startswith("--") and sign == "="
        is_literal = value.is_quoted or is_variable or is_setting or is_flag or before.endswith(";")
        return Look.WORDS if name.is_plain and is_literal and spelt != "PWD" else Look.CHOSEN
    if name.is_plain and (name.sort is Sort.SECRET or (name.sort is Sort.TOKEN and is_variable)):
        is_one_word = text[value.start : value.stop].isalnum() and value.stop - value.start >= 10
        return Look.WORDS if is_variable and is_one_word else Look.CHOSEN
    return Look.RANDOM


def _least_in_code(text: str, name: Name, lead: str, value: Value) -> Look:
    """A list has `"password", "nickname"`, and `get_secret("db1")` takes the name of a secret."""
    if not name.is_plain or name.sort not in (Sort.PASSWORD, Sort.SECRET):
        return Look.RANDOM
    is_sure = "value" in lead or ">" in lead
    if lead.startswith("("):
        is_sure = text.startswith(("set", "with", "Set", "With"), name.start)
        if not (is_sure and text.startswith(")", value.stop + 1)):
            return Look.RANDOM
    return Look.WORDS if is_sure and name.sort is Sort.PASSWORD else Look.CHOSEN


def _fits(text: str, name: Name, value: Value, least: Look) -> bool:
    words = text[value.start : value.stop]
    if value.look < least:
        return False
    if value.look is Look.WORDS:  # `password: userPassword` and `PASSWORD=db_password` refer to one
        return not re.search("(?i:passw|pwd)|^Secret[A-Z]", words) and not re.match(
            r"(?:await|new) ", words
        )
    spelt = text[name.start : name.stop]
    if name.sort is Sort.KEY and not spelt.isupper() and not spelt.endswith("auth"):
        return len(words) >= 16 and not re.fullmatch(rf"(?:\w+[:/_-])*(?:{_HASH})", words)
    is_a_type = (
        re.fullmatch(r"[A-Z]\w+(?:Key|Token|Secret)[A-Za-z]*", words) and not value.is_quoted
    )
    return name.sort is Sort.PASSWORD or (len(words) >= 8 and not (is_a_type or words.isdigit()))


def _assigned(text: str, name: Name, after: str) -> Value | None:
    if in_code := re.match(_IN_CODE, after):
        value = value_at(text, name.stop + in_code.end())
        if text[name.start : name.stop] == "auth":
            name = name._replace(sort=Sort.PASSWORD, is_plain=after[0] in "= ")
        if _fits(text, name, value, _least_in_code(text, name, in_code[0], value)):
            return value
    if sign := re.match(_ASSIGNS, after):
        ends = {"?": "[&#]", "&": "[&#]", ";": ";"}.get(text[name.start - 1 : name.start], "")
        value = value_at(text, name.stop + sign.end(), ends)
        if _fits(text, name, value, _least_when_assigned(text, name, sign[0], value)):
            return value
    return None


def _least_when_said(text: str, name: Name, between: str) -> tuple[Look, bool]:
    """How much a word in the name's sentence must look like a secret, and if it is linked to it."""
    is_linked = between.strip() in ("", "'s") or bool(re.search(_LINKED, between))
    spelt = text[name.start : name.stop].lower()
    is_foreign = spelt.startswith(naming.OTHER_PASSWORDS)  # its grammar is not known here
    was_changed = bool(re.search(_CHANGED, line_before(text, name.start)[-40:] + between))
    if between.endswith(" to "):  # which is also Polish for "is"
        is_linked = was_changed or is_foreign
    is_about_it = len(between.split()) <= 1 or re.match(_OF, between) or was_changed or is_foreign
    is_chosen = name.sort is Sort.PASSWORD or spelt.startswith("cred")
    is_sure = is_chosen and name.is_plain and is_linked and is_about_it
    return Look.CHOSEN if is_sure else Look.RANDOM, is_linked


def _said(text: str, lowered: str, name: Name, end: int) -> Value | None:
    """A value later in the name's sentence, in any language."""
    sentence = re.match(_REST_OF_SENTENCE, lowered[name.stop : name.stop + WINDOW])
    rest = sentence[0] if sentence else ""
    if not rest or naming.ABOUT.intersection(rest.split()[:1]):
        return None
    for word in re.finditer(_CANDIDATE, rest):
        if name.stop + word.start() > end:
            break
        at = name.stop + word.start() + word[0].startswith("(")
        spelt = text[at : name.stop + word.end()]
        if re.fullmatch(_PLAIN_WORDS, spelt):
            continue
        between = rest[: word.start()]
        if len(between.split()) > _MOST_WORDS_BETWEEN:
            break
        if re.match(r"(?:[a-z_-]{4,}|[A-Z_]{4,})=", spelt):  # another name's value
            continue
        value = value_at(text, at)
        least, is_linked = _least_when_said(text, name, between)
        is_quoted_at_once = value.is_quoted and between.strip() in ("", "is")
        if least is Look.CHOSEN and is_quoted_at_once and _is_statement(text, name, between):
            least = Look.WORDS
        words = text[value.start : value.stop]
        # With no link to the name, a commit, an id or a call is likelier than a secret.
        if not is_linked and (
            re.fullmatch(_HASH, words) or not re.fullmatch(r"[\w+/=-]{12,}", words)
        ):
            continue
        if (is_linked or name.sort is not Sort.KEY) and _fits(text, name, value, least):
            return value
    return None


def _is_statement(text: str, name: Name, between: str) -> bool:
    """`the password is "swordfish"`, `PASSWORD 'swordfish'` or `--password "swordfish"`."""
    spelt = text[name.start : name.stop]
    return bool(between.strip()) or spelt.isupper() or spelt.startswith("--")


def _said_before(text: str, name: Name) -> Value | None:
    """`Use … as the password`."""
    before = line_before(text, name.start)
    if name.sort is Sort.KEY or not (" as " in before[-50:] or " is " in before[-50:]):
        return None
    following = text[name.stop : name.stop + 20].lower().split()[:1]
    said = re.search(rf"(?<!\S){_STANDS_BEFORE}", before, re.IGNORECASE)
    if not said or naming.ABOUT.intersection(following):
        return None
    value = value_at(text, name.start - len(before) + said.start())
    least = Look.CHOSEN if name.sort is Sort.PASSWORD else Look.RANDOM
    return value if _fits(text, name, value, least) else None


def _names(text: str, lowered: str) -> list[Name]:
    holds = lowered.__contains__
    cues = list(filter(holds, _ASCII_CUES))
    if not text.isascii():
        for letter in filter(holds, _OTHER_CUES):
            cues += filter(holds, _OTHER_CUES[letter])
    names = []
    for cue in cues:
        for at in places_of(cue, lowered):
            if cue not in naming.ENGLISH:
                names.append(naming.other_name(lowered, at, cue))
            elif name := naming.english_name(text, lowered, at, cue):
                names.append(name)
    return sorted(names, key=lambda name: name.stop) if names else names


def find(text: str, lowered: str) -> Iterator[Found]:
    stop, names = 0, _names(text, lowered)
    for at, name in enumerate(names):
        if name.stop <= stop:
            continue
        after = text[name.stop : name.stop + WINDOW]
        further = at + _MOST_NAMES_BETWEEN + 1
        end = names[further].start if further < len(names) else len(text)
        value = _assigned(text, name, after) or _said(text, lowered, name, end)
        value = value or _said_before(text, name)
        if value:
            found = whole(text, value, "password" if name.sort is Sort.PASSWORD else "secret")
            stop = found.stop
            yield found
