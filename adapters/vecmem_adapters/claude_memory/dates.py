"""The dates that a note mentions."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date

_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_YEAR, _DAY = r"(?P<y>20\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(rf"(?<![\dA-Za-z])(?<!\d\.){form}(?!\.?\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<s>[-/._]|\. )(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
        rf"{_YEAR} ?[年년] ?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号])?",
        rf"(?P<m>{_MONTH})\.? {_DAY},? {_YEAR}",
        rf"(?:{_DAY}(?:\.? | of |-))?(?P<m>{_MONTH})\.?,?[ -]{_YEAR}",
        rf"(?P<d>\d\d?)(?P<s>[-/.])(?P<m>\d\d?)(?P=s){_YEAR}",
        rf"(?P<m>\d\d?)(?P<s>[-/])(?P<d>\d\d?)(?P=s){_YEAR}",
    )
]
_URL = re.compile(r"://\S+")


def dates_in(line: str) -> Iterator[date]:
    """Both readings of 03/04/2026, and a bare month's last day: doubt never ages a note."""
    if "20" not in line:
        return
    line = _URL.sub(" ", line.replace("\xa0", " "))
    for form in _FORMS:
        for found in form.finditer(line):
            year, written = int(found["y"]), found["m"].casefold()
            named = (n for n, name in enumerate(_MONTHS, 1) if name.startswith(written))
            month = int(written) if written.isdecimal() else next(named, 0)
            try:
                yield date(year, month, int(found["d"] or monthrange(year, month)[1]))
            except ValueError:
                continue
