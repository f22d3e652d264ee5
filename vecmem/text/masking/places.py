"""Secrets that are known by their place in an address, a header or a command."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from vecmem.text.masking.values import (
    WINDOW,
    Found,
    Look,
    is_random,
    is_stand_in,
    line_before,
    look_of,
    places_of,
    value_at,
    whole,
)

_LOGIN = r"://([^\s/:@\[]*+)(?::([^\s/\"<>]+))?@"
_WEBHOOK = (
    r"://(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|[\w-]+\.webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{14,})"
)
_FLAG = r" (?:-[a-zA-Z]{0,3}u(?= )|-[pPuUawk]|--(?:proxy-)?user\b|--auth\b)"
# The programs whose short flag takes a password, and those whose flag takes USER:PASSWORD.
_TAKES_A_PASSWORD = {
    "-p": r"sshpass|mongo(?:sh|dump|restore|export|import)?|(?:\w+|registry) login|cqlsh|7za?",
    "-P": r"sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool",
    "-a": r"(?:redis|valkey)-cli",
    "-w": r"ldap[a-z]+",
    "-k": r"openssl (?:enc|aes\S+)",
}
_TAKES_A_LOGIN = r"curl|https?|xh|smbclient|lftp"
_MYSQL = r"mysql[a-z]*|mariadb(?:-[a-z]+)?|7za?|unrar"  # `-p` with a space asks for the password


def _in_address(text: str, at: int) -> Found | None:
    window = text[at : at + 2 * WINDOW]
    if "hook" in window and (hook := re.match(_WEBHOOK, window)) and not is_stand_in(hook[1]):
        return Found(at + hook.start(1), at + hook.end(1), "webhook secret")
    if "@" not in window or not (login := re.match(_LOGIN, window)):
        return None
    if login[2] and look_of(login[2]):
        return Found(at + login.start(2), at + login.end(2), "password")
    if len(login[1]) >= 16 and look_of(login[1]) is Look.RANDOM:
        return Found(at + login.start(1), at + login.end(1), "access token")
    return None


def _after(
    pattern: str, least: Look, kind: str = "password", ends: str = ""
) -> Callable[[str, int], Found | None]:
    def finder(text: str, at: int) -> Found | None:
        if not (lead := re.match(pattern, text[at : at + WINDOW], re.IGNORECASE)):
            return None
        value = value_at(text, at + lead.end(), ends)
        return whole(text, value, kind) if value.look >= least else None

    return finder


def _piped(text: str, at: int) -> Found | None:
    """`echo PASSWORD | docker login --password-stdin`."""
    lead = re.match(
        r"echo (?:-n )?(?=\S+ *\|.*(?:-stdin|sudo -S|--with-token))", text[at : at + WINDOW]
    )
    value = lead and value_at(text, at + lead.end())
    return whole(text, value, "password") if value and value.look else None


def _on_its_line(pattern: str) -> Callable[[str, int], Found | None]:
    """For a cue that follows the password, which is the pattern's group."""

    def finder(text: str, at: int) -> Found | None:
        before = line_before(text, at)
        start = at - len(before)
        found = re.search(pattern, before + text[at : at + WINDOW].partition("\n")[0])
        if not found or look_of(found[1]) < Look.CHOSEN:
            return None
        return Found(start + found.start(1), start + found.end(1), "password")

    return finder


# The last argument of a call that logs in, after the user's name.
_LOGS_IN = r"""\w+\((?:[^()\n]*,)? ?(?:"[^"\n]*"|'[^'\n]*'|\w+), ?(?=("[^"\n]*"|'[^'\n]*')\))"""
_CUES = {
    "://": _in_address,
    "bearer ": _after(r"bearer +", Look.CHOSEN, "access token", ";"),
    "authorization": _after(
        r"authorization[\\\"'\]]*+ ?[:=,] ?[\\\"']*+(?:basic|token|bot|api-?key|key) +",
        Look.CHOSEN,
        "access token",
        ";",
    ),
    "cookie:": _after(r"cookie: .*?(?:sess|sid|jwt)[\w.-]*=", Look.RANDOM, "access token", ";"),
    "identified ": _after(r"(?-i:IDENTIFIED|identified(?=.*['\"];)) (?:with \w+ )?by ", Look.WORDS),
    "htpasswd -": _after(r"htpasswd -\w*b\w* (?:-\w+ )*\S+ (?:\S+ (?=[^\s>|&]))?", Look.CHOSEN),
    "echo ": _piped,
    "chpasswd": _on_its_line(r"""echo ["']?[\w.-]+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd"""),
    "@tcp(": _on_its_line(r"""(?<![^\s"'=`])[\w.-]+:([^\s"']+)@tcp\("""),
    ":5432:": _on_its_line(r"(?<![^\s`\"'])[\w.*-]+:5432:[\w*-]+:[\w*-]+:([^\s`\"']+)"),  # .pgpass
    "rabbitmqctl ": _after(r"rabbitmqctl (?:add_user|change_password) \S+ ", Look.CHOSEN),
    "sqlplus ": _after(r"sqlplus (?:-\w+ )*\w+/", Look.CHOSEN, ends="@"),
    "/user:": _after(r"/user:\S+ ", Look.CHOSEN),  # net use
    "requirepass ": _after(r"requirepass +", Look.CHOSEN),
    "&sig=": _after(r"&sig=", Look.RANDOM, "access token", "[&#]"),
    **dict.fromkeys(("login(", "authenticate(", "getconnection("), _after(_LOGS_IN, Look.CHOSEN)),
    "-pass": _after(r"-pass(?:in|out|word)? pass:", Look.WORDS),
}


def _runs(programs: str, command: str) -> bool:
    return bool(re.search(rf"(?:^|[\s\"'`(]|bin/)(?:{programs})(?:\.exe)?(?:\s|$)", command))


def _in_login(text: str, at: int) -> Found | None:
    """USER:PASSWORD, or a key in the place of the user."""
    login = re.match(r"""[ =]?["']?([^\s:%"']*)[:%]""", text[at : at + WINDOW])
    if not login:
        return None
    if not text[at + login.end() : at + login.end() + 1].strip("\"' \n"):
        key = Found(at + login.start(1), at + login.end(1), "API key")
        return key if is_random(login[1]) else None
    value = value_at(text, at + login.end())
    return whole(text, value, "password") if value.look else None


def _after_flag(text: str, flag: str, start: int, at: int) -> Found | None:
    before = text[max(0, start - WINDOW) : start].replace("\\\n", " ")
    command = re.split(r"\n| \| |&&|; |`", before)[-1]
    is_apart = text[at : at + 1] == " "
    if flag == "-p" and not is_apart and _runs(_MYSQL, command):
        value = value_at(text, at)
    elif flag in _TAKES_A_PASSWORD and _runs(_TAKES_A_PASSWORD[flag], command):
        value = value_at(text, at + is_apart)
    elif flag not in ("-p", "-P", "-w", "-k") and _runs(_TAKES_A_LOGIN, command):
        return _in_login(text, at)
    else:
        return None
    is_a_port = re.fullmatch(r"\d{1,5}|[\d.]+(?::\d+)+", text[value.start : value.stop])
    # In "mongo takes -p before the host", a word follows the flag as well.
    is_prose = value.look is Look.WORDS and is_apart and not value.is_quoted
    if (
        not value.look
        or is_a_port
        or (is_prose and not line_before(text, start).endswith("sshpass"))
    ):
        return None
    return whole(text, value, "password")


def find(text: str, lowered: str) -> Iterator[Found]:
    for cue in filter(lowered.__contains__, _CUES):
        stop = 0
        for at in places_of(cue, lowered):
            if at >= stop and (found := _CUES[cue](text, at)):
                stop = found.stop
                yield found
    if " -" in text:
        for flag in re.finditer(_FLAG, text):
            if found := _after_flag(text, flag[0][1:], flag.start(), flag.end()):
                yield found
