"""Record the installed release: `python -m tests.releases.record`, in a checkout of it.

It writes VERSION-surface.json and VERSION-hosts.json beside the backup of the release's schema,
and never replaces a record.
"""

import json
import re
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import vecmem
from tests.releases import surface
from tests.releases.machine import EXECUTABLE, Machine, write

RELEASES = Path(__file__).parents[1] / "data" / "releases"
_ROOT, _RECEIPT = "@ROOT@", ".vecmem-receipt.json"
_PROGRAM = f"{_ROOT}/bin/vecmem"


def records(kind):
    """Each release's record of this kind, by version."""
    paths = sorted(RELEASES.glob(f"*/*-{kind}.json"))
    assert paths, f"no record of the {kind} in {RELEASES}"
    return {path.stem.removesuffix(f"-{kind}"): json.loads(path.read_bytes()) for path in paths}


def freeze(machine):
    """The lines of each file that `init` writes; for a copy, the name of the first like it."""
    for folder in surface.HOST_FOLDERS:
        (machine.user / folder).mkdir(parents=True)
    assert machine.json("init", "--agents=all")["ok"]
    texts = {
        path.relative_to(machine.user).as_posix(): path.read_text("utf-8")
        for path in sorted(machine.user.rglob("*"))
        if path.is_file() and machine.home not in path.parents
    }
    files, first = {}, {}
    for name, text in texts.items():
        text = text.replace(str(EXECUTABLE), _PROGRAM).replace(str(machine.root), _ROOT)
        if name.endswith(_RECEIPT):  # its digests are of texts that hold this machine's paths
            text = re.sub(r'"[0-9a-f]{64}"', '"@SHA256@"', text)
        files[name] = text.split("\n") if first.setdefault(text, name) == name else first[text]
    return files


def thaw(files, machine):
    """Put a release's files where its `init` would have."""
    (machine.root / "bin").mkdir()
    (machine.root / "bin/vecmem").symlink_to(EXECUTABLE)
    for name, lines in files.items():
        text = "\n".join(files[lines] if isinstance(lines, str) else lines)
        write(machine.user / name, text.replace(_ROOT, str(machine.root)))
    for path in machine.user.rglob(_RECEIPT):
        receipt = json.loads(path.read_bytes())
        for name, entry in receipt["files"].items():
            entry["sha256"] = sha256(Path(name).read_bytes()).hexdigest()
        write(path, json.dumps(receipt, indent=1) + "\n")


def _wrapped(facts):
    """Several facts to a line, without those that a longer one implies."""
    implied = {f.partition(": ")[0] for f in facts if ": " in f}
    implied |= {f.partition("=")[0] + "=" for f in facts if re.search("=.", f)}
    lines = []
    for fact in dict.fromkeys(fact for fact in facts if fact not in implied):
        quoted = json.dumps(fact, ensure_ascii=False)
        if lines and len(lines[-1] + quoted) < 110:
            lines[-1] += f", {quoted}"
        else:
            lines.append(f"   {quoted}")
    return "[\n" + ",\n".join(lines) + "]" if lines else "[]"


def _dumps(sections):
    def block(subjects):
        return ",\n".join(
            f"  {json.dumps(name, ensure_ascii=False)}: {_wrapped(facts)}"
            for name, facts in subjects.items()
        )

    blocks = (f' "{name}": {{\n{block(subjects)}\n }}' for name, subjects in sections.items())
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def main():
    from tests.conftest import locate

    model, sections = locate("default", download=True).path, {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, observe in surface.SECTIONS.items():
            with Machine(Path(scratch, name), model) as machine:
                sections[name] = observe(machine)
        with Machine(Path(scratch, "hosts"), model) as machine:
            hosts = json.dumps(freeze(machine), indent=1, ensure_ascii=False) + "\n"
            folder = RELEASES / f"schema-{machine.json('status')['schema_version']}"
    for kind, text in {"surface": _dumps(sections), "hosts": hosts}.items():
        path = folder / f"{vecmem.__version__}-{kind}.json"
        if path.exists():
            sys.exit(f"{path} exists, and a release's record does not change")
        print(write(path, text))


if __name__ == "__main__":
    main()
