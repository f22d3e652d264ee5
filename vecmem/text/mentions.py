"""Find a note's triggers: the files, commands and errors that its text and its cues name.

Changing what these functions give changes the stored format: it needs a migration that sets
`triggers_due` in the table `meta`.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from vecmem.text import failures, globs
from vecmem.text.outline import TRAIL, Outline, opens_with_title
from vecmem.text.shell import WITH_SUBCOMMANDS, read_line
from vecmem.text.stems import STOP_WORDS
from vecmem.text.triggers import (
    COMMAND,
    CUE,
    ENTRY,
    FILE,
    FOLDER,
    GLOB,
    PROSE,
    QUOTE,
    RULE,
    SHORTEST_QUOTE,
    SORT,
    SYMBOL,
    Trigger,
    command_key,
    glob_key,
    path_key,
    quote_key,
    symbol_key,
)

_READ = 100_000  # characters of a note
_LONGEST = 200  # of a pattern, or of a word worth reading
_LONGEST_STATEMENT = 1_500  # a longer one is read in parts
_FEWEST_WORDS = 3  # beside names, with which a sentence can do more than restate them
_LONGEST_LABEL = 12  # words
_EMPTY_WORDS = STOP_WORDS | {"run", "runs", "use", "see", "command", "file", "test", "tests"}

_NAME = r"(?:[A-Za-z0-9_.@*~+-]|\{[\w.,-]+\}|\[[\w.]+\]|<[\w-]+>)+"
_PATH = rf"(?<![A-Za-z0-9_.@*~+/:-])/?{_NAME}(?:/{_NAME})*/?"
_FILE_NAME = r"[\w.@+\[\]-]*\.[a-z][a-z0-9]{0,7}|\w*[a-z]file"
_SYMBOL = r"\b(?:[A-Za-z][a-z0-9]*(?:[A-Z]+[a-z0-9]+)+|[a-z]+(?:_[a-z0-9]+)+)\b(?![./]\w)"
_CHECKERS = "pytest|mypy|ruff|tox|jest|vitest|eslint|tsc|rspec|psql"
# One word in backticks is more often a variable or a source file than something to run.
_RUNS_ALONE = rf"{_CHECKERS}|[a-z]+(?:-[a-z]+)+|\S+\.sh|(?:\./|scripts/|bin/)\S+"
_BARE_COMMAND = (
    rf"(?<![\w`/.-])(?:(?:{'|'.join(sorted(map(re.escape, WITH_SUBCOMMANDS)))})(?: [a-z][\w:-]*){{1,2}}"
    rf"|{_CHECKERS})(?: --?[a-z][\w-]*)*"
)
_RULE = (
    r"(?i)\b(?:must|never|always|do not|don't|should|avoid|instead|before|after|unless|otherwise"
    r"|because|only|requires?|required|needs?|fails?|breaks?|cannot|can't|not|first|important"
    r"|prefer|ensure|careful|warning)\b|않|말 것|마세요|반드시|먼저|금지|不要|必须|不能|先|禁止"
)
_STRICT = r"(?i)\b(?:must|never|always|do not|don't)\b"
# A rule for a moment in the work seldom spells out the command that marks it.
_BEFORE = r"\bbefore (?:(?:you|we|a|any|the|each|every|creating|opening|submitting) ){0,3}"
_MOMENTS = {
    rf"(?i){_BEFORE}commit|\bpre-commit hook": "git commit",
    rf"(?i){_BEFORE}(?:push|PRs?\b|pull request)|\bpre-push hook": "git push; gh pr create",
}
_ORDER = (
    r"(?i)(?:^|[.:,])\W*(?:run|fix|check|update|ensure|make sure)\b"
    r"|\b(?:runs|always|must|never|required)\b"
)
# Nor does a rule for all files of one sort name any of them.
_SORT = (
    r"(?i)\b(?:in|writing|adding|new) (?:unit |all )?(test|migration|component)(?:s\b| files)"
    r"|(?:^|\. )\W*(?:all |every )?(test|migration|component)s? (?:must|never)\b(?! pass)"
)
_OPENS_STATEMENT = r"\s*(?:[-*+•]\s|\d{1,3}[.)]\s|\||#{1,6}\s)"
# An item that is a name and its description, or a label and its names.
_LABELLED = r"\s*(?:[-*+]|\d+\.)\s+(?:\S+|`[^`]+`|\*\*[^*]+\*\*)(?:\s+[-–—#(]|(?<=:)|(?<=:\*\*)|:)"
# A list in which something is to be done is more than a list.
_STEP = r"(?m)^\s*(?:[-*+]|\d+\.)\s+\**(?:Run|Always|Never|Do not|Don't|Regenerate)\b"
_FENCE = r"\s*(?:```|~~~)\s*(\w*)"
_SHELLS = ("", "bash", "sh", "shell", "zsh", "console")
# Every note about code mentions these in passing, and an agent runs them all day.
_MUNDANE = frozenset(
    """ls cat head tail grep rg sed awk find echo printf test true false wc sort uniq cut tr tee jq
    diff mkdir touch cp mv chmod pwd which sleep export set source read open for done fi exit date
    python node bash sh curl git:status git:diff git:log git:show git:branch git:add
    git:rev-parse git:fetch git:grep""".split()
)

_Named = tuple[str, str, str]  # a trigger's key, kind and pattern


def _path(text: str) -> Iterator[_Named]:
    for path in globs.alternatives(re.sub(r"<[\w-]+>|\{[\w-]+\}", "*", text)):
        path = re.sub(r"^(?:\.\.?/|@)+|(?<=/)\*\*?(?:/\*)?$", "", path)
        name = path.rstrip("/").rpartition("/")[2]
        if globs.is_glob(path):
            fixed = [part for part in path.split("/") if part and not globs.is_glob(part)]
            if len(fixed) > 1 or re.fullmatch(r"\*[\w.-]+\.\w+", name):
                yield glob_key(path), GLOB, f"{path}**" if path.endswith("/") else path
        elif not path.endswith("/") and re.fullmatch(_FILE_NAME, name):
            yield path_key(path), FILE, path
        elif "/" in path.strip("/"):
            yield path_key(path), FOLDER, path.rstrip("/")


def _paths(statement: str) -> Iterator[_Named]:
    for found in re.findall(_PATH, re.sub(r"\w+://\S+", " ", statement)):
        if "/" in found or "." in found[:-1] or found.endswith("file"):
            bold = found.startswith("**") and not found.startswith("**/")
            yield from _path((found.strip("*") if bold else found).rstrip("."))


def _commands(line: str, *, in_example: bool = False) -> Iterator[_Named]:
    """A sentence that gives an option is about that option, and an example only happens to."""
    for command in read_line(line).commands:
        lacks_subcommand = command.name in WITH_SUBCOMMANDS
        mundane = command.name.replace(" ", ":") in _MUNDANE
        if not (lacks_subcommand or mundane) and re.fullmatch(r"[a-z][\w. :-]+", command.name):
            words = command.operands if in_example else command.arguments
            plain = [word for word in words if re.fullmatch(r"[\w.:/@=-]+", word)]
            yield command_key(command.name), COMMAND, " ".join([command.program, *plain])


def _quote(text: str) -> Iterator[_Named]:
    words = failures.plain_words(text)
    if len(words) >= SHORTEST_QUOTE:
        yield quote_key(words[:SHORTEST_QUOTE]), QUOTE, " ".join(words)


def _comments(code: str) -> str:
    return " ".join(re.findall(r"(?:#|//) (.*)", code))


def _named(statement: str, language: str | None) -> Iterator[_Named]:
    """`language` is that of the block of code in which the statement stands."""
    # In a shell's example, a path is only an argument.
    yield from _paths(_comments(statement) if language in _SHELLS[1:] else statement)
    for code in failures.codes(statement):
        yield quote_key([code.lower()]), QUOTE, code.lower()
    for in_code, in_quotes in re.findall(r'`([^`]+)`|["“]([^"“”]+)["”]', statement):
        if failures.is_complaint(in_code or in_quotes):
            yield from _quote(in_code or in_quotes)
        elif language is None and (" " in in_code or re.fullmatch(_RUNS_ALONE, in_code)):
            yield from _commands(in_code)
    if language in _SHELLS:
        yield from _commands(statement, in_example=True)
    elif language is None:
        for words in re.findall(_BARE_COMMAND, re.sub("`[^`]*`", " ", statement)):
            yield from _commands(words)
        for moment, commands in _MOMENTS.items():
            if re.search(moment, statement) and re.search(_ORDER, statement):
                yield from _commands(commands)
        if re.search(_STRICT, statement):
            for sort in map("".join, re.findall(_SORT, statement)):
                yield f"{sort.lower()}s", SORT, f"{sort.lower()}s"
        for symbol in re.findall(_SYMBOL, statement, re.ASCII):
            yield symbol_key(symbol), SYMBOL, symbol


def _statements(text: str) -> Iterator[tuple[int, int, str | None]]:
    """Each paragraph, item or row, and each line of code with the comments above it."""
    start = stop = 0
    language: str | None = None
    goes_on = False
    for found in re.finditer(r"[^\n]*\n?", text):
        line = found.group().strip()
        fence = re.match(_FENCE, line)
        opens = language is None and re.match(_OPENS_STATEMENT, line)
        if fence or opens or not (line and goes_on):
            for at in range(start, stop, _LONGEST_STATEMENT):
                yield at, min(stop, at + _LONGEST_STATEMENT), language
            start = found.start()
        if fence:
            language = fence[1].lower() if language is None else None
        elif line:
            stop = found.end()
        is_comment = line.startswith(("#", "//"))
        goes_on = bool(line) and not fence and is_comment == (language is not None)


def _voice(statement: str, language: str | None, lead: str) -> str:
    """`lead` is the heading or sentence that introduces its list or its block of code."""
    prose = re.sub(r"`[^`]*`|\]\([^)]*\)|\S+/\S*", " ", statement)
    if language is not None:
        prose = _comments(statement)
    if re.search(_RULE, f"{lead} {prose}"):
        return RULE
    words = set(re.findall(r"[a-z]{2,}|[^\x00-\x7f\W]{2}", prose.lower())) - _EMPTY_WORDS
    is_labelled = re.match(_LABELLED, statement) and len(words) <= _LONGEST_LABEL
    is_listed = language is not None or is_labelled or statement.lstrip().startswith("|")
    return ENTRY if is_listed or len(words) < _FEWEST_WORDS else PROSE


def _passage(text: str, passages: list[tuple[int, int]], offset: int) -> tuple[int, int]:
    """The one at this place, with the next if it ends on a lead-in such as `When editing x:`."""
    at = max(0, bisect_right(passages, (offset, len(text))) - 1)
    start, stop = passages[at]
    if at + 1 < len(passages) and text[start:stop].rstrip("*").endswith((":", '">')):
        stop = passages[at + 1][1]
    return start, stop


def _blank(word: re.Match[str]) -> str:
    """Only an encoded blob is so long, but for a language that has no spaces."""
    return " " * len(word[0]) if word[0].isascii() else word[0]


def _in_text(text: str) -> Iterator[Trigger]:
    passages: list[tuple[int, int]] = []
    lead = ""
    for start, stop, language in _statements(text):
        statement = re.sub(rf"(?<!\S)\S{{{_LONGEST},}}", _blank, text[start:stop].rstrip())
        is_title = start == 0 and (TRAIL in statement or opens_with_title(text))
        is_heading = language is None and (is_title or statement.startswith("#"))
        if is_title:  # the outer headings are those of a whole file
            statement = statement.rpartition(TRAIL)[2]
        is_led = language is not None or re.match(_OPENS_STATEMENT, statement)
        named = dict.fromkeys(_named(statement, language))
        spoken = _voice(statement, language, lead if is_led else "") if named else ""
        for key, kind, pattern in named:
            passages = passages or Outline(text).passages()
            voice = spoken
            if is_heading:  # but `Web app (apps/web)` only says where the notes below it belong
                voice = PROSE if kind == FOLDER and pattern.count("/") < 2 else RULE
            place = max(statement.find(pattern), statement.find(key.lstrip("$! ")), 0)
            first, last = _passage(text, passages, start + place)
            if language is not None:  # a comment and its command belong together
                first, last = min(first, start), max(last, start + len(statement))
            if voice == ENTRY and kind in (FILE, FOLDER) and re.search(_STEP, text[first:last]):
                voice = PROSE
            elif voice == ENTRY and kind != QUOTE:
                first, last = start, stop
            yield Trigger(key, kind, pattern, voice, first, last)
        if is_heading or not is_led:
            lead = statement if is_heading or statement.rstrip("*").endswith(":") else ""


def _in_cue(cue: str) -> Iterator[_Named]:
    """A cue does not say what it is, so it is filed as all that it could be."""
    if "/" in cue or len(re.sub(r"\{[^{}]*\}", "", cue).split()) == 1:
        for path in globs.alternatives(cue):
            glob = re.sub(r"^\./", "/", path)
            if any(map(str.isalnum, glob)) and not glob.startswith("!"):
                yield glob_key(glob), GLOB, glob
    for command in read_line(cue).commands[-1:]:
        if not (globs.is_glob(command.program) or command.name == "test"):
            yield command_key(command.name), COMMAND, cue
    yield from _quote(cue)
    for code in failures.codes(cue):
        yield quote_key([code.lower()]), QUOTE, code.lower()


def triggers_of(text: str, cues: Iterable[str]) -> set[Trigger]:
    found = {Trigger(*named, CUE, 0, 0) for cue in cues for named in _in_cue(cue)}
    return found | {each for each in _in_text(text[:_READ]) if len(each.pattern) <= _LONGEST}
