"""Mask what identifies a person, for text that leaves the store to be shared."""

from __future__ import annotations

import re
from pathlib import Path

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,}"
_HOME = r"(?<![\w.-])(?:/home|/Users|(?:[A-Za-z]:|/mnt/[a-z])[\\/]+Users)[\\/]+[^\s\\/:\"'`,;)]+|(?<![\w./-])/root\b"
_PHONE = (
    r"(?<![A-Za-z0-9_.+/:-])(?:"
    r"\+\d(?:[ .()-]{0,2}\d){7,14}"  # with a country code
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # North America
    r"|\(?0\d{1,4}\)?[ ./-]\d{3,4}[ .-]?\d{3,4}|0\d(?:[ .-]\d\d){4}|0[17]\d{9}"  # with a trunk prefix
    r"|1[3-9]\d[ -]?\d{4}[ -]?\d{4}"  # Chinese mobiles
    r")(?![A-Za-z0-9_]|[.:-]\d)"
)


def mask_personal(text: str) -> str:
    """E-mail addresses, phone numbers and home folders, each replaced by a placeholder."""
    home = str(Path.home())
    if len(home) > 1:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", "~", text)
    return re.sub(_PHONE, "[phone]", re.sub(_HOME, "~", re.sub(_EMAIL, "[email]", text)))
