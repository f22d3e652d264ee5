"""Which words and identifiers name a secret: `DB_PASSWORD_STAGING` does, `password_file` does not."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from vecmem.text.masking.values import WINDOW


class Sort(Enum):
    PASSWORD = "password"  # a person may have chosen it
    SECRET = "secret"
    TOKEN = "token"  # parsers, models and designers have tokens too
    KEY = "key"  # most are those of a table, a cache or a keyboard


class Name(NamedTuple):
    start: int
    stop: int
    sort: Sort
    is_plain: bool  # whether it ends with the word that names the secret, or with a stage


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Each cue, and the endings that it may have. Of two that start alike, the longer comes last.
ENGLISH = {
    "pass": ("word", "words", "wd", "phrase", "code", "wort", "ord"),
    "pw": ("d",),
    "secret": ("s", "o"),
    "token": (),
    "key": (),
    "cred": ("s", "ential", "entials"),
    "auth": (),
}
# These inflect, or stand among other words with no space, so only their start is given.
OTHER_PASSWORDS = (
    "contraseña", "contrasena", "senha", "kennwort", "wachtwoord", "lösenord", "salasana",
    "hasło", "heslo", "jelszó", "şifre", "kata sandi", "mật khẩu", "парол", "비밀번호", "비번",
    "암호", "密码", "密碼", "口令", "パスワード", "كلمة المرور", "पासवर्ड",
)  # fmt: skip
OTHER_KEYS = (
    "clave", "chave", "chiave", "clé", "jeton", "schlüssel", "токен", "ключ", "секрет", "토큰",
    "api 키", "密钥", "密鑰", "令牌", "トークン", "apiキー",
)  # fmt: skip

_SORTS = {"secret": Sort.SECRET, "token": Sort.TOKEN, "cred": Sort.SECRET, "auth": Sort.KEY}
_HAS_A_PASSWORD = _words(
    """db database sql mysql pg postgres mongo redis smtp mail email ftp ssh sudo ldap admin root
    user login auth proxy wifi key store keystore rabbitmq mqtt basic default become"""
)
_HAS_A_SECRET_KEY = _words(
    """api access secret private account auth encryption signing master license licence app
    application client service admin shared preshared hmac jwt webhook deploy consumer subscription"""
)
_IS_NO_SECRET = _words(
    """public pub publishable site cache primary foreign partition sort row idempotency object
    host gpg pgp page next continuation cursor design max hashed cancellation"""
)
_STAGES = _words("staging stage prod production dev development test qa local live old new value")
# What follows the name in `password_file` and "the token limit": these are about a secret.
ABOUT = _words(
    """file files path dir name names id ids url uri endpoint arn ref env var type kind field label
    length len size count limit min max ttl expiry expires expiration timeout lifetime policy hash
    hashes hashing hasher digest algorithm format prefix pattern regex header reset form input
    prompt error version manager store provider address fingerprint stdin command cmd usage"""
)
_SIGN_OF_A_VALUE = r"""[0-9A-Z!@#$%^&*+=?"'](?:(?<=\S.)|(?<=["'0-9])\w)"""
_PARTS = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


def _parts(identifier: str) -> list[str]:
    return [part.lower() for part in re.findall(_PARTS, identifier)]


def _sort(cue: str, word: str, owner: str) -> Sort | None:
    """`owner` is the word before: `db_pass` is a password, and `render_pass` hardly."""
    if owner in _IS_NO_SECRET:
        return None
    if cue == "key":
        return Sort.SECRET if owner in _HAS_A_SECRET_KEY else Sort.KEY
    if word == "pass":
        return Sort.PASSWORD if owner in _HAS_A_PASSWORD else Sort.KEY
    return _SORTS.get(cue, Sort.PASSWORD)


def _is_among_plain_words(text: str, start: int, stop: int) -> bool:
    """True of most names in prose, which need no closer look."""
    if not text.startswith((" ", ". ", ", ", ")"), stop) or text.startswith((" =", " :"), stop):
        return False
    before = text[max(0, start - 90) : start]
    if " as " not in before and " is " not in before:
        before = ""
    return not re.search(_SIGN_OF_A_VALUE, before + text[stop : stop + WINDOW].partition(". ")[0])


def english_name(text: str, lowered: str, at: int, cue: str) -> Name | None:
    """The identifier that holds a cue, if it names a secret."""
    if lowered.endswith("mot de ", 0, at):
        return Name(at, at + len("passe"), Sort.PASSWORD, True)
    word = cue
    for ending in ENGLISH[cue]:
        if lowered.startswith(ending, at + len(cue)):
            word = cue + ending
    end = at + len(word)
    if text[end : end + 1].islower():
        return None  # keyword, passed
    if _is_among_plain_words(text, at, end):
        return None
    tail = re.match(r"(?:[_-]?[A-Za-z0-9])*", text[end : end + 40])[0]  # type: ignore[index]
    if tail[:1].isupper() and text[end - 1].isupper():
        return None  # AUTHOR
    # Read backwards, since a pattern can only be tied to the start of a text.
    backwards = text[max(0, at - 60) : at][::-1]
    head = re.match(r"[A-Za-z0-9_-]*", backwards)[0][::-1]  # type: ignore[index]
    owner = _parts(head) or _parts(text[max(0, at - 16) : at] if backwards[:1] == " " else "")
    after = _parts(tail)
    sort = _sort(cue, word, owner[-1] if owner else "")
    is_glued = head[-1:].isalpha() and head[-1].isupper() == text[at].isupper()
    if sort is None or ABOUT.intersection(after) or (is_glued and sort is Sort.KEY):
        return None
    if after[:1] == ["key"]:
        after = after[1:]
    is_plain = all(part in _STAGES or part.isdigit() for part in after)
    return Name(at - len(head), end + len(tail), sort, is_plain)


def other_name(lowered: str, at: int, cue: str) -> Name:
    is_spaced = cue[-1] < "\u0600"  # Latin and Cyrillic
    ending = re.match(r"[^\W\d_]{0,4}" if is_spaced else "", lowered[at + len(cue) : at + 30])
    sort = Sort.PASSWORD if cue in OTHER_PASSWORDS else Sort.TOKEN
    return Name(at, at + len(cue) + (ending.end() if ending else 0), sort, True)
