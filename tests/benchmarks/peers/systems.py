"""The systems compared, and what each needs in order to run offline on the local model."""

from typing import NamedTuple

from tests.benchmarks import datasets


class Mode(NamedTuple):
    """A way to search: `argument` goes to the driver, and `settings` into its environment."""

    name: str
    argument: str = ""
    settings: tuple = ()


class System(NamedTuple):
    name: str
    venv: str  # also names its driver
    requirements: tuple
    modes: tuple = (Mode("default"),)
    settings: tuple = ()
    links: tuple = ()  # (a path in its home, the folder of the model copy to put there)
    fields: bool = False  # whether it gets a whole record, and not only a text
    driver: str = ""  # when it is not the one named after the environment


_TOKENIZERS = "tokenizers<1"  # 1.0 removed calls that they or their dependencies make
_ONNX = "onnx_models/all-MiniLM-L6-v2/onnx"

VECMEM = System("vecmem", "vecmem", ())
WITH_FIELDS = VECMEM._replace(name="vecmem, with fields", fields=True)
PEERS = (
    System(
        "mem0",
        "mem0",
        ("mem0ai==2.2.1", "fastembed", _TOKENIZERS),
        settings=("MEM0_TELEMETRY=False",),
        links=(("tmp/fastembed_cache", "fastembed"),),
    ),
    System(
        "mempalace",
        "mempalace",
        ("mempalace==3.11.0", _TOKENIZERS),
        (Mode("vector", "vector"), Mode("union", "union")),
        ("ANONYMIZED_TELEMETRY=False",),
        ((f".cache/chroma/{_ONNX}", "minilm"),),
    ),
    System(
        "mnemosyne",
        "mnemosyne",
        ("mnemosyne-memory[embeddings]==3.15.1", _TOKENIZERS),
        (
            Mode("default"),
            Mode("enhanced", settings=("MNEMOSYNE_ENHANCED_RECALL=1",)),
            Mode("polyphonic", settings=("MNEMOSYNE_POLYPHONIC_RECALL=1",)),
        ),
        ("MNEMOSYNE_EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L6-v2",),
        ((".hermes/cache/fastembed", "fastembed"),),
    ),
    System(
        "mcp-memory-service",
        "mcp_memory_service",
        ("mcp-memory-service[sqlite]==12.4.0", _TOKENIZERS),
        (
            Mode("semantic", "semantic"),
            Mode("hybrid", "hybrid"),
            Mode("hybrid rrf", "hybrid", ("MCP_HYBRID_FUSION_METHOD=rrf",)),
        ),
        (
            "MCP_SEMANTIC_DEDUP_ENABLED=false",
            "MCP_MDNS_ENABLED=false",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD=0",
        ),
        ((f".cache/mcp_memory/{_ONNX}", "minilm"),),
    ),
)
SYSTEMS = VECMEM, WITH_FIELDS, *PEERS


def as_given(system, records):
    return records if system.fields else datasets.as_text(records)
