"""One target under atheris: `python -m tests.fuzz.guided TARGET SECONDS`, in a scratch folder."""

import ast
import random
import re
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import atheris

from tests.fuzz import findings

_LONGEST_INPUT = 8_192  # the least workbook is longer than half of that
_CPU_SECONDS = 5
_WORD = r"[^\\()\[\]{}|?*+^$\n]{2,40}"  # a plain stretch of a string, which may be a pattern
_VALUE = rb'(?<=: )(?:"[^"\n]*"|\[[^][]*\]|\{[^{}]*\}|[^\s,{}\[\]"]+)'  # of JSON or YAML
_ODD_VALUES = (
    *("null", "true", "0", "-1", "1e30", "1e999", "NaN", "9" * 20, "9" * 400),
    *("[]", "{}", "[[]]", "[{}]", "[null]", "[1e99]", '{"a": []}'),
    *('""', '" "', '"\\ud800"', '"\\u0000"', '"\\U99999999"', '"²"', '"~a/b"'),
    *('"0001-01-01"', '"9999-12-31T23:59:59-12:00"'),
)


def _sources(module):
    origin = Path(find_spec(module).origin)
    return sorted(origin.parent.rglob("*.py")) if origin.stem == "__init__" else [origin]


def _words(source):
    """Coverage does not see inside a regular expression, so its words are handed to the fuzzer."""
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from (word for word in re.findall(_WORD, node.value) if word.count(" ") < 4)


def _write_dictionary(modules):
    words = {word for module in modules for source in _sources(module) for word in _words(source)}
    words |= {"²", "\r\n", *_ODD_VALUES}
    escaped = ("".join(f"\\x{byte:02x}" for byte in w.encode(errors="replace")) for w in words)
    Path("words").write_text("".join(f'"{word}"\n' for word in sorted(escaped)))


def _mutated(data, longest, seed):
    """Changing bytes mostly breaks the syntax, so half the time a whole value is changed."""
    rng, values = random.Random(seed), list(re.finditer(_VALUE, data))
    if not values or rng.random() < 0.5:
        return atheris.Mutate(data, longest)
    start, stop = rng.choice(values).span()
    return (data[:start] + rng.choice(_ODD_VALUES).encode() + data[stop:])[:longest]


def main(name, seconds):
    # It stays on while fuzzing, since vecmem imports much on first use.
    with atheris.instrument_imports(include=["vecmem", "vecmem_adapters", "vecmem_cli"]):
        from tests.fuzz.targets import TARGETS

        target, corpus = TARGETS[name], findings.folder(name, "corpus")
        for number, seed in enumerate(target.seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
        _write_dictionary(target.modules)

        def attempt(data):
            try:
                with findings.cpu_limit(_CPU_SECONDS):
                    target.run(data)
            except (Exception, findings.TooSlow) as error:  # the run goes on, to find the next
                findings.record_error(name, data, error)

        options = [
            f"-max_total_time={seconds}",
            f"-max_len={_LONGEST_INPUT}",
            f"-artifact_prefix={findings.folder(name, 'findings')}/",
            "-dict=words",
            "-report_slow_units=600",
            "-print_final_stats=1",
        ]
        zipfile.ZipExtFile._update_crc = lambda *_: None  # or no change inside a zip is ever read
        atheris.Setup([sys.argv[0], str(corpus), *options], attempt, custom_mutator=_mutated)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
