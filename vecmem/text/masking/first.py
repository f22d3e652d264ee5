"""The masker of 0.1.0, which must never change, and which protects nothing any more.

Stores hold its output, and tombstones hold digests of that. Only by masking a source as it did
can an import tell that the source was stored, or purged, before.
"""

from __future__ import annotations

import re
from collections.abc import Callable

_ALONE = r"(?<![A-Za-z0-9_-])"
_TAIL = r"[A-Za-z0-9_-]"
_KEY_LINE = r"-----(?:BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\s|\\[rn])"  # in a JSON string, line breaks are spelt out
_VALUE = (
    r"(?:(?P<quote>\\?[\"'`])(?P<secret>[^\"'`\n]{1,500}?)(?P=quote)"
    r"|[\"'`]?(?P<bare>[^\s\"'`,;&]{0,500}[^\s\"'`,;&.)\]}\\]))"
)
_GIVEN = r"(?:\\?[\"'`]|\*\*)?(?P<sign>[ \t]{0,8}(?::=|=>|=|:\*\*|:|：)[ \t]{0,8}| is:? | )"
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "_pass", "pwd", "비밀번호", "密码")
_KEY_NAMES = r"secret|token|(?:api|access|secret|private|account|auth|encryption)[ _-]?key"

# What stands in for a value: a variable, a template, a path, or an earlier mask.
_STAND_IN = (
    r"\[masked |[<{(\[]|\$[{(]|\$[A-Za-z_]+$|\$[A-Z_0-9]+$|%[(s]|%\w+%$|[*xX.•…_-]+$"
    r"|[~.]*/[a-z_.-]+(?:/|$)|\w+://"
    r"|(?i:your|example|placeholder|redacted|(?:none|null|true|false|password|pass)$)"
)
_CODE = r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+\d?)+$|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$"
_JARGON = r"(?i:argon2|sha-?\d|pbkdf2|base64|aes-?\d|utf-?\d|md5|1password|oauth|[hre]s\d{3}$|\d+-)"


def _is_real(match: re.Match[str]) -> bool:
    return not re.match(_STAND_IN, match["secret"])


def _is_credential(match: re.Match[str]) -> bool:
    value = match["secret"]
    return _is_real(match) and not re.match(_CODE, value) and bool(re.search(r"\d|.[A-Z]", value))


def _is_given_away(match: re.Match[str], shortest: int, any_word: bool) -> bool:
    """Whether what follows a name such as `password` is its value, and not prose or code."""
    value, sign = match["secret"] or match["bare"], match["sign"]
    before = match.string[max(0, match.start() - 40) : match.start()]
    if sign == " " and not re.search(r"--[\w-]*$", before):
        return False
    if re.match(_STAND_IN, value) or re.match(_CODE, value) or re.match(_JARGON, value):
        return False
    if not value.isascii() or value[0] in "=-" or (" " in value and not any_word):
        return False
    if any_word and ((sign == "=" and match["name"].isupper()) or match["quote"]):
        return len(value) >= 4 and (" " not in value or "is" not in sign)
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^+].", value)
    return len(value) >= shortest and bool(mixed or (sign == "=" and match["name"].isupper()))


def _is_password(match: re.Match[str]) -> bool:
    return _is_given_away(match, 6, any_word=True)


def _is_key(match: re.Match[str]) -> bool:
    value = match["secret"] or match["bare"]
    return not value.isdigit() and _is_given_away(match, 10, any_word=False)


def _has_digit_or_capital(match: re.Match[str]) -> bool:
    """`sk-learn-compatible-estimators` is no key."""
    return bool(re.search(r"[A-Z]|[a-z\d]{20}", match["secret"]))


# A kind, its cues in lower case, a pattern whose group `secret` or `bare` is masked, and a test.
_Rule = tuple[str, tuple[str, ...], str, Callable[[re.Match[str]], bool]]


def _issued(kind: str, cues: str, shape: str) -> _Rule:
    return kind, tuple(cues.split()), f"{_ALONE}(?P<secret>{shape})", _has_digit_or_capital


_RULES: tuple[_Rule, ...] = (
    (
        "private key",
        ("private key",),
        rf"(?P<secret>{_KEY_LINE}(?:{_BREAK}*+(?:[\w-]{{1,20}}: [^\n\\]{{1,80}}+|[A-Za-z0-9+/=]{{16,}}+))++"
        rf"(?:(?:{_BREAK}*+[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_BREAK}*+{_KEY_LINE})?)",
        bool,
    ),
    _issued("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}+"),
    _issued("GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9_]{22,}+"),
    _issued("GitLab token", "glpat- glrt- gldt-", rf"gl(?:pat|rt|dt)-{_TAIL}{{20,}}+"),
    _issued("API key", "sk-", rf"sk-{_TAIL}{{20,}}+"),
    _issued("API key", "gsk_ xai- pplx-", r"(?:gsk_|xai-|pplx-)[A-Za-z0-9]{32,}+"),
    _issued("Stripe key", "k_live_ k_test_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+"),
    _issued("webhook secret", "whsec_", r"whsec_[A-Za-z0-9+/=]{24,}+"),
    _issued("AWS key", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _issued("Google key", "aiza ya29. gocspx-", rf"(?:AIza|ya29\.|GOCSPX-){_TAIL}{{24,}}+"),
    _issued("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}+"),
    _issued("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}+"),
    _issued("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}+"),
    _issued("PyPI token", "pypi-age", rf"pypi-AgE{_TAIL}{{30,}}+"),
    _issued("SendGrid key", "sg.", rf"SG\.{_TAIL}{{16,}}+\.{_TAIL}{{16,}}+"),
    _issued("access token", "dop_v1_ shpat_ hvs.", rf"(?:dop_v1_|shpat_|hvs\.){_TAIL}{{24,}}+"),
    _issued("JSON web token", "eyj", rf"eyJ{_TAIL}{{8,}}+\.{_TAIL}{{8,}}+\.{_TAIL}{{8,}}+"),
    (
        "webhook secret",
        ("hooks.slack.com/", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,}+)",
        bool,
    ),
    ("password", ("://",), r"://[^\s/:@\[]{0,200}+:(?P<secret>[^\s/\"<>]{1,300})@", _is_real),
    (
        "access token",
        ("bearer ", "authorization"),
        r"(?i:bearer |authorization[\"']?: ?[\"']?(?:basic|token) )(?P<secret>[\w~+/=-][\w.~+/=-]{10,}[\w=])",
        _is_credential,
    ),
    (
        "password",
        _PASSWORD_NAMES,
        f"(?P<name>(?i:{'|'.join(_PASSWORD_NAMES)})){_GIVEN}{_VALUE}",
        _is_password,
    ),
    ("secret", ("secret", "token", "key"), f"(?P<name>(?i:{_KEY_NAMES})){_GIVEN}{_VALUE}", _is_key),
)
_MOST_PASSES = 4


def _mask(text: str, rule: _Rule, found: list[str]) -> str:
    kind, _, pattern, is_secret = rule
    search, kept, copied, at = re.compile(pattern).search, list[str](), 0, 0
    while match := search(text, at):
        start, at = match.span("bare" if match["secret"] is None else "secret")
        if is_secret(match):
            kept += text[copied:start], f"[masked {kind}]"
            copied = at
            found.append(kind)
        elif "name" in match.re.groupindex:  # in `secret token=…` the value is the next name
            at = start
    return "".join(kept) + text[copied:]


def first_masked(text: str) -> str:
    """The text as 0.1.0 stored it."""
    found: list[str] = []
    for _ in range(_MOST_PASSES):  # a mask can bare the edge of a secret that touched it
        before, lowered = len(found), text.lower()
        for rule in _RULES:
            for cue in rule[1]:
                if cue in lowered:
                    text = _mask(text, rule, found)
                    break
        if len(found) == before:
            break
    return text
