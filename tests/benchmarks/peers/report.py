"""The tables, and vecmem's ratios to the best peer at each cost."""

from tests.benchmarks.harness import table
from tests.benchmarks.peers.systems import PEERS, VECMEM, WITH_FIELDS

COSTS = {
    "process_ms": "whole-process search, ms",
    "warm_ms": "warm search, ms",
    "add_rate": "added singly, a second",
    "bulk_rate": "added in bulk, a second",
    "process_mb": "peak MB, one search",
    "add_mb": "peak MB, adding",
    "install_mb": "installed MB",
}


def at_best(modes):
    """Each figure from whichever mode does best at it."""
    columns = next(iter(modes.values()))
    return {column: max(scores[column] for scores in modes.values()) for column in columns}


def _ratios(systems):
    for key, title in COSTS.items():
        pick = max if key.endswith("_rate") else min
        best = pick((peer.name for peer in PEERS), key=lambda name, key=key: systems[name][key])
        ours = (systems[each.name][key] / systems[best][key] for each in (VECMEM, WITH_FIELDS))
        yield [title, best, *ours]


def _show_costs(costs):
    systems = costs["systems"]
    table(
        f"Costs on {costs['machine']}; the bare model embeds {costs['bare_rate']:,.0f} a second",
        ("system", *COSTS.values()),
        [[name, *map(figures.get, COSTS)] for name, figures in systems.items()],
    )
    table(
        "A warm search in each mode",
        ("system", "mode", "ms"),
        [[name, *mode] for name, figures in systems.items() for mode in figures["modes"].items()],
    )
    header = "figure", "the best peer", VECMEM.name, WITH_FIELDS.name
    table("vecmem's figure over the best peer's", header, _ratios(systems))


def show(results):
    for name, systems in results.get("ranking", {}).items():
        rows = [
            [system, mode, *scores.values()]
            for system, modes in systems.items()
            for mode, scores in modes.items()
        ]
        table(name, ("system", "mode", *at_best(systems[VECMEM.name])), rows)
    if "costs" in results:
        _show_costs(results["costs"])
