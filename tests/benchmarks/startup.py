"""Whole processes on a store of 1,000 memories, each beside the least that it could cost."""

import sys

from tests.benchmarks import datasets
from tests.benchmarks.harness import COMMAND, process_costs, store_of, table
from vecmem_models.locate import locate

QUERY = "how long do we keep database backups?"
BARE = """
import sys, numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
tokenizer.no_padding()
session = onnxruntime.InferenceSession(sys.argv[1] + "/onnx/model_quantized.onnx")
ids = numpy.array([tokenizer.encode(sys.argv[2]).ids])
feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
print(session.run(None, feed)[0].mean(axis=1).shape)
"""


def compared(title, commands, **options):
    """The first command is the yardstick."""
    costs = process_costs(commands, **options)
    least = next(iter(costs.values())).ms
    table(
        title,
        ("process", "ms", "ratio", "peak MB"),
        [[name, c.ms, c.ms / least, c.mb] for name, c in costs.items()],
    )


def run(options):
    notes = datasets.agent_notes("memories")
    records = [
        {"id": f"n{n}", "text": f"{notes[n % len(notes)]['text']} ({n})"} for n in range(1000)
    ]
    with store_of(records) as memory:
        memory.close()

        def vecmem(*words):
            return [COMMAND, *words, "--json", "--home", memory.home]

        compared(
            "Commands that load the model",
            {
                "a bare script that embeds one query": [
                    sys.executable,
                    "-c",
                    BARE,
                    locate("default").path,
                    QUERY,
                ],
                "recall --json": vecmem("recall", QUERY),
            },
            cwd=memory.cwd,
        )
        lines = (
            "status",
            "list --limit 20",
            "show n1",
            "used n1",
            "keep n1",
            "forget n2",
            "conflicts",
        )
        lines += (
            "hot-context",
            "project list",
            "model list",
            "prune --dry-run",
            "export out.jsonl",
            "check",
        )
        compared(
            "Commands that need no model",
            {'python -c "import typer"': [sys.executable, "-c", "import typer"]}
            | {f"{line} --json": vecmem(*line.split()) for line in lines},
            cwd=memory.cwd,
        )
