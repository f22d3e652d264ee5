"""Secrets that are known by their own shape, wherever they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vecmem.text.masking.values import WINDOW, Found, is_random, is_stand_in, places_of

_GITLAB = (
    "glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glwt- glsoat- glffct-"
)
# A kind, how many characters at least follow the prefix, and the prefixes.
_ISSUED = (
    ("GitHub token", 20, "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"),
    ("GitLab token", 20, f"{_GITLAB} GR1348941"),
    ("API key", 20, "sk-"),  # OpenAI, Anthropic, OpenRouter, DeepSeek and others
    ("API key", 30, "gsk_ xai- pplx- r8_ nvapi- csk- tvly- pcsk_ lsv2_ fc- sk_ re_ napi_"),
    ("Stripe key", 16, "sk_live_ sk_test_ rk_live_ rk_test_ sk_org_"),
    ("webhook secret", 24, "whsec_"),
    ("AWS key", 16, "AKIA ASIA"),
    ("AWS key", 100, "ABSK bedrock-api-key-"),
    ("Google key", 24, "AIza ya29. GOCSPX- 1//0"),
    ("Slack token", 12, "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp- xwfp-"),
    ("Hugging Face token", 30, "hf_"),
    ("npm token", 30, "npm_"),
    ("PyPI token", 30, "pypi-AgE"),
    ("SendGrid key", 33, "SG."),
    ("Linear key", 30, "lin_api_ lin_oauth_"),
    ("Notion token", 40, "ntn_ secret_"),
    ("Atlassian token", 24, "ATATT ATCTT ATBB"),
    ("Docker token", 20, "dckr_pat_ dckr_oat_"),
    ("Doppler token", 40, "dp.ct. dp.pt. dp.st. dp.sa. dp.said. dp.scim. dp.audit."),
    ("Tailscale key", 20, "tskey-"),
    ("Grafana token", 30, "glsa_ glc_"),
    ("Sentry token", 30, "sntrys_ sntryu_ sntrya_ sntryi_"),
    ("Netlify token", 30, "nfp_ nfc_ nfo_ nfu_ nfb_"),
    ("Vercel token", 30, "vcp_ vci_ vca_ vcr_ vck_"),
    ("Cloudflare token", 40, "cfut_ cfat_ cfk_"),
    ("Sonar token", 40, "squ_ sqp_ sqa_"),
    ("Supabase key", 24, "sbp_ sb_secret_"),
    ("private key", 50, "AGE-SECRET-KEY-1"),
    ("access token", 24, "dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ hvs. hvb. hvr."),
    ("access token", 30, "dapi pscale_tkn_ pscale_pw_ pscale_oauth_ figd_ PMAK- pul- HRKU-"),
    (
        "access token",
        30,
        "rubygems_ CCIPAT_ bkua_ xkeysib- phx_ fo1_ fm2_ ops_eyJ pat-na1- pat-eu1-",
    ),
    ("access token", 20, "NRAK- sq0atp- sq0csp- rnd_"),
    ("access token", 40, "sgp_ AKCp xsmtpsib- sha256~ atlasv1. dt0c01."),
    ("JSON web token", 26, "eyJ"),
)
_BY_PREFIX = {
    prefix: (kind, least) for kind, least, prefixes in _ISSUED for prefix in prefixes.split()
}
_PREFIXES = "|".join(sorted(_BY_PREFIX, key=len, reverse=True)).replace(".", r"\.")
_TELEGRAM = r"(?:bot)?\d{8,10}:(?=AA)"
# In JSON and in addresses, the gap before a token may be spelt with letters and digits.
_AFTER_A_GAP = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))"
_START = rf"{_AFTER_A_GAP}(?:{_PREFIXES}|{_TELEGRAM})"
_BODY = r"[A-Za-z0-9_-]*+"
_DOTTED = r"[A-Za-z0-9_-]*+(?:\.[A-Za-z0-9_-]{2,}+(?=\.[A-Za-z0-9_-]{8})|\.[A-Za-z0-9_-]{8,}+)*+"
_BASE64 = r"[A-Za-z0-9_+/=-]*+"
_BODIES = {
    **dict.fromkeys(f"eyJ SG. ya29. dp.st. dt0c01. {_GITLAB}".split(), _DOTTED),
    **dict.fromkeys("whsec_ ATATT ATCTT glc_ sntrys_ fm2_ ABSK bedrock-api-key-".split(), _BASE64),
    "xoxd-": r"[A-Za-z0-9_+/=%-]*+",  # a cookie, which may be percent-encoded
}

_DIGITS_AND_CAPITALS = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_LETTERS_AND_DIGITS = _DIGITS_AND_CAPITALS + b"abcdefghijklmnopqrstuvwxyz"
_BODY_BYTES = _LETTERS_AND_DIGITS + b"_-"
_SILHOUETTE = bytes(ord("x") if byte in _BODY_BYTES else ord(" ") for byte in range(256))
_SHORTEST = b"x" * 17
_LONGEST_LEAD = 40  # of a prefix and what follows it, before the first long word

_KEY_LINE = r"-----(?:BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:[\s>\"',]|\\[rn])*+"  # in a JSON string, line breaks are spelt out
_KEY_BLOCK = (
    rf"{_KEY_LINE}(?:{_BREAK}(?:[\w-]{{1,20}}: [^\n\\]{{1,80}}+|[A-Za-z0-9+/=]{{16,}}+))++"
    rf"(?:(?:{_BREAK}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_BREAK}{_KEY_LINE})?"
)


def _long_words(text: str) -> Iterator[tuple[int, int]]:
    """Those that could hold a token. This is far quicker than looking for each prefix."""
    plain = text.encode("ascii", "replace")
    silhouette, stop = plain.translate(_SILHOUETTE) + b" ", 0
    while (start := silhouette.find(_SHORTEST, stop)) >= 0:
        stop = silhouette.find(b" ", start)
        word = plain[start:stop]
        is_mixed = len(word) - len(word.translate(None, _DIGITS_AND_CAPITALS)) >= 4
        if is_mixed or (len(word) >= 24 and word.count(b"_") + word.count(b"-") <= 2):
            yield start, stop


def _is_token(prefix: str, body: str, least: int) -> bool:
    if len(body) < least:
        return False
    if prefix in ("AKIA", "ASIA"):
        return bool(re.fullmatch("[A-Z0-9]{16}", body.partition("-")[0].partition("_")[0]))
    if prefix == "eyJ":
        return "." in body or len(body) == WINDOW
    if prefix.startswith("xox"):
        return body[0].isdigit() or is_random(body)
    if re.match(rf"[A-Za-z0-9]{{{least}}}", body) and len(prefix) > 3 and not prefix.isalpha():
        return True
    is_name_and_hash = re.match(r"(?:[a-z]{3,}[_-]){2}", body) and len(prefix) == 3
    return is_random(body) and not (is_name_and_hash and body.islower())


def _tokens(text: str, at: int, stop: int) -> Iterator[Found]:
    while start := re.compile(_START).search(text, at, stop):
        prefix, at = start[0], start.end()
        kind, least = _BY_PREFIX.get(prefix, ("Telegram token", 33))
        shape = re.compile(_BODIES.get(prefix, _BODY))
        body = shape.match(text, at, at + WINDOW)[0]  # type: ignore[index]
        is_a_sample = is_stand_in(body) and (len(set(body)) < 8 or not is_random(body))
        if _is_token(prefix, body, least) and not is_a_sample:
            at = shape.match(text, at).end()  # type: ignore[union-attr]
            yield Found(start.start(), at, kind)


def _key_blocks(text: str) -> Iterator[Found]:
    stop = 0
    for at in places_of("-----BEGIN ", text):
        if at >= stop and (block := re.compile(_KEY_BLOCK).match(text, at)):
            stop = block.end()
            yield Found(at, stop, "private key")


def find(text: str) -> Iterator[Found]:
    done = 0
    for start, stop in _long_words(text):
        if start and text[start - 1] in ".:+/~":  # a token may hold these, and so start earlier
            start -= _LONGEST_LEAD
        for token in _tokens(text, max(start, done), stop):
            done = token.stop
            yield token
        done = max(done, stop)
    if "-----BEGIN " in text:
        yield from _key_blocks(text)
