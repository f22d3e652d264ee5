import json
import tracemalloc

import pytest

from vecmem import VecmemError


def test_json_that_would_grow_past_the_limit_is_refused_before_it_does(memory):
    brief = json.dumps({"k" * 30_000: [1] * 15_000})
    memory.import_brief("planner", "Warm up the imports.")
    tracemalloc.start()
    with pytest.raises(VecmemError) as refusal:
        memory.import_brief("planner", brief)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert refusal.value.code == "too_large"
    assert peak < 10_000_000
