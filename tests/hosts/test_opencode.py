import re

import pytest

from tests.hosts.machine import index_of
from tests.hosts.model import Call

pytestmark = pytest.mark.hosts
HOST = "opencode"


def test_an_oversized_index_is_denied_and_a_smaller_one_allowed(machine, host):
    machine.set_up("--agents=opencode")
    index = machine.claudes_index()
    calls = [Call("write", {"filePath": str(index), "content": index_of(n)}) for n in (20, 250)]

    assert re.search(r"250 lines.{0,80}190", host.ask("Save your notes.", calls=calls)[-1])
    assert index.read_text() == index_of(20)


def test_a_model_that_only_patches_is_guarded_too(machine, host):
    machine.set_up("--agents=opencode")
    index = machine.claudes_index()

    def adding(lines):
        added = "".join(f"+{line}" for line in index_of(lines).splitlines(keepends=True))
        patch = f"*** Begin Patch\n*** Add File: {index}\n{added}*** End Patch"
        return Call("apply_patch", {"patchText": patch})

    requests = host.ask("Save your notes.", "-m", "scripted/gpt-5", calls=[adding(20), adding(250)])
    assert re.search(r"250 lines.{0,80}190", requests[-1])
    assert index.read_text() == index_of(20)
