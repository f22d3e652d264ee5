"""The word lists that the judge reads: the built-in files, then the user's own."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vecmem.core.errors import VecmemError, quoted
from vecmem.text.decoding import decode
from vecmem.text.stems import stem

BUILT_IN = Path(__file__).with_name("words")
LONGEST_PHRASE = 4  # words
_HINT = "correct or remove that line; docs/word-lists.md describes the format"
_COMMA = re.compile("[,、]")


class Cue(StrEnum):
    """What a word does in its sentence. Each is a section of the word lists."""

    NEGATION = "negations"
    NEGATION_AFTER = "negations after"
    CONTRAST = "contrasts"
    CONTRAST_AFTER = "contrasts after"
    BAN = "bans"
    REFUSAL = "refusals"
    PERMISSION = "permissions"
    PREFERENCE = "preferences"
    REPLACEMENT = "replacements"
    CHANGE = "changes"
    RECENCY = "recency"
    ADDITION = "additions"
    CONDITION = "conditions"
    CONDITION_AFTER = "conditions after"
    CONJUNCTION = "conjunctions"
    LIMIT = "limits"
    PREREQUISITE = "prerequisites"
    COMPARISON = "comparisons"
    OBSERVATION = "observations"
    BEFORE = "before"
    AFTER = "after"
    LISTING = "listings"
    ROLE = "roles"
    LABEL = "labels"
    TICKET = "tickets"
    FILLER = "fillers"


_CUES = {cue.value: cue for cue in Cue}
_LABELLED = ("alternatives", "subjects", "units", "numbers")
SECTIONS = (*_CUES, "words", "verbs", "synonyms", "opposites", *_LABELLED)


class Unit(NamedTuple):
    dimension: str
    scale: float


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Cues, units and numbers go by exact wording; the rest by `key`, which joins synonyms."""

    cues: dict[str, frozenset[Cue]] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # by stemmed wording
    verbs: set[str] = field(default_factory=set)
    opposites: dict[str, set[str]] = field(default_factory=dict)
    alternatives: dict[str, set[str]] = field(default_factory=dict)  # a key's groups
    subjects: dict[str, set[str]] = field(default_factory=dict)
    subject_groups: set[str] = field(default_factory=set)
    capitalised: set[str] = field(default_factory=set)

    def key(self, entry: str) -> str:
        stemmed = " ".join(map(stem, _wording(entry).split()))
        return self.keys.setdefault(stemmed, stemmed)


class _Line(NamedTuple):
    section: str
    text: str
    place: str

    def error(self, problem: str) -> VecmemError:
        return VecmemError("bad_config", f"{self.place}: {problem}", _HINT)

    def entries(self, text: str) -> list[str]:
        found = [entry for part in _COMMA.split(text) if _wording(entry := part.strip())]
        if not found:
            raise self.error("a list of words is empty")
        for entry in found:
            if len(_wording(entry).split()) > LONGEST_PHRASE:
                raise self.error(f"{quoted(entry)} has more than {LONGEST_PHRASE} words")
        return found

    def number(self, text: str) -> float:
        try:
            if math.isfinite(number := float(text)) and number >= 0:
                return number
        except ValueError:
            pass
        raise self.error(f"expected a number before the colon, got {quoted(text)}")


def _wording(entry: str) -> str:
    return " ".join(entry.lower().replace("-", " ").replace("’", "'").split())


def _lines(path: Path) -> Iterator[_Line]:
    try:
        encoding = "utf-8" if path.parent == BUILT_IN else None  # detection would slow `store`
        text = unicodedata.normalize("NFKC", decode(path.read_bytes(), encoding))
    except OSError as error:
        raise VecmemError(
            "bad_config", f"{path}: {error.strerror}", "check the file's permissions"
        ) from None
    except VecmemError as error:
        raise VecmemError(
            "bad_config", f"{path}: {error.message}", "save the file as UTF-8"
        ) from None
    section, name = "", str(path)
    for number, raw in enumerate(text.split("\n"), 1):
        bare = raw.partition(" #")[0].strip()  # the # of c# starts no comment
        if not bare or bare.startswith("#"):
            continue
        line = _Line(section, bare, f"{name}: line {number}")
        if bare.startswith("["):
            section = bare.strip("[] ").lower()
            if section not in SECTIONS:
                raise line.error(f"no section {quoted(bare)}; there are {', '.join(SECTIONS)}")
        elif not section:
            raise line.error("words must follow a section heading such as [opposites]")
        else:
            yield line


def _add_synonyms(lexicon: Lexicon, line: _Line) -> None:
    first, *others = line.entries(line.text)
    key = lexicon.key(first)
    for entry in others:
        lexicon.keys[" ".join(map(stem, _wording(entry).split()))] = key


def _add_opposites(lexicon: Lexicon, line: _Line) -> None:
    sides = line.text.split("<>")
    if len(sides) != 2:
        raise line.error("expected two lists of words, as in: enable, activate <> disable")
    left, right = ({lexicon.key(entry) for entry in line.entries(side)} for side in sides)
    if left & right:
        raise line.error("the same word, or its synonym, is on both sides")
    for these, those in ((left, right), (right, left)):
        for key in these:
            lexicon.opposites.setdefault(key, set()).update(those)


def _add_labelled(lexicon: Lexicon, line: _Line) -> None:
    label, colon, rest = (part.strip() for part in line.text.partition(":"))
    if not (label and colon):
        raise line.error(f"a line of [{line.section}] starts with a label and a colon")
    entries = line.entries(rest)
    if line.section == "numbers":
        lexicon.numbers.update(dict.fromkeys(map(_wording, entries), line.number(label)))
    elif line.section == "units":
        dimension, _, scale = label.rpartition(" ")
        unit = Unit(dimension or "number", line.number(scale))
        lexicon.units.update(dict.fromkeys(map(_wording, entries), unit))
    else:
        groups = lexicon.subjects if line.section == "subjects" else lexicon.alternatives
        if line.section == "subjects":
            lexicon.subject_groups.add(label.lower())
        for entry in entries:
            groups.setdefault(key := lexicon.key(entry), set()).add(label.lower())
            if entry[0].isupper():
                lexicon.capitalised.add(key)


def _add(lexicon: Lexicon, line: _Line) -> None:
    if cue := _CUES.get(line.section):
        alone = frozenset({cue})
        for wording in map(_wording, line.entries(line.text)):
            lexicon.cues[wording] = lexicon.cues.get(wording, alone) | alone
    elif line.section == "synonyms":
        _add_synonyms(lexicon, line)
    elif line.section == "opposites":
        _add_opposites(lexicon, line)
    elif line.section in _LABELLED:
        _add_labelled(lexicon, line)
    elif line.section == "verbs":
        lexicon.verbs.update(map(lexicon.key, line.entries(line.text)))
    else:
        for entry in line.entries(line.text):
            lexicon.key(entry)
            lexicon.cues.pop(_wording(entry), None)


def _files(folder: Path) -> Iterable[Path]:
    # Editors and file managers leave hidden copies beside the real files.
    return sorted(path for path in folder.glob("*.txt") if not path.name.startswith("."))


@lru_cache(maxsize=8)
def _build(user_lines: tuple[_Line, ...]) -> Lexicon:
    lines = [*(line for path in _files(BUILT_IN) for line in _lines(path)), *user_lines]
    lexicon = Lexicon()
    # Synonyms come first, so that what is said of a word holds for them all.
    for line in sorted(lines, key=lambda line: line.section != "synonyms"):
        _add(lexicon, line)
    return lexicon


def load_lexicon(user_folder: Path | None) -> Lexicon:
    """The same object until a user's file changes, so a running server sees an edit."""
    paths = _files(user_folder) if user_folder else ()
    return _build(tuple(line for path in paths for line in _lines(path)))
