"""The tables, and vecmem's ratios to the best peer at each thing."""

from operator import ge, gt, le

from tests.benchmarks.harness import table
from tests.benchmarks.peers.systems import PEERS, VECMEM
from tests.benchmarks.quality import LOCOMO_COLUMNS, NOTES_COLUMNS

_SIGNS = {">": gt, "≥": ge, "≤": le}


def best(results):
    """For vecmem and each peer, every figure from whichever of its modes does best at it."""
    found = {}
    for system in (VECMEM, *PEERS):
        figures = dict(results["systems"][system.name])
        modes = figures.pop("modes").values()
        scores = [mode["locomo"] | mode["notes"] for mode in modes]
        figures |= {column: max(score[column] for score in scores) for column in scores[0]}
        found[system.name] = figures | {
            "import_rate": max(figures["add_rate"], figures["bulk_rate"])
        }
    return found


def targets(results):
    peers = best(results)
    ours = peers.pop(VECMEM.name)

    def row(title, against, ratio, sign, bound):
        met = _SIGNS[sign](ratio, bound)
        return {
            "figure": title,
            "against": against,
            "ratio": ratio,
            "target": f"{sign} {bound}",
            "met": met,
        }

    def against_peer(title, key, sign, bound, own=None):
        name = (min if sign == "≤" else max)(peers, key=lambda name: peers[name][key])
        return row(title, name, ours[own or key] / peers[name][key], sign, bound)

    return [
        *(against_peer(f"LoCoMo {column}", column, ">", 1) for column in LOCOMO_COLUMNS),
        *(against_peer(f"agent-notes {column}", column, ">", 1) for column in NOTES_COLUMNS[:2]),
        against_peer("whole-process search", "process_ms", "≤", 0.6),
        against_peer("warm search", "warm_ms", "≤", 0.5),
        against_peer("import, to a peer's default add", "add_rate", "≥", 3, "bulk_rate"),
        against_peer("import, to a peer's quickest way in", "import_rate", "≥", 3, "bulk_rate"),
        row("import", "the bare model", ours["bulk_rate"] / results["bare_rate"], "≥", 0.85),
    ]


def show(results):
    table(
        f"Each mode on LoCoMo ({' and '.join(results['conversations'])}: {results['turns']:,} turns, "
        f"{results['questions']} questions) and on agent-notes",
        ("system", "mode", *LOCOMO_COLUMNS, *(f"notes {c}" for c in NOTES_COLUMNS)),
        [
            [name, mode, *found["locomo"].values(), *found["notes"].values()]
            for name, figures in results["systems"].items()
            for mode, found in figures["modes"].items()
        ],
    )
    costs = {
        "process_ms": "whole-process search, ms",
        "warm_ms": "warm search, ms",
        "add_rate": "added singly, a second",
        "bulk_rate": "added in bulk, a second",
        "process_mb": "peak MB, one search",
        "add_mb": "peak MB, adding",
        "install_mb": "installed MB",
    }
    table(
        f"Costs on {results['machine']}; the bare model embeds {results['bare_rate']:,.0f} a second",
        ("system", *costs.values()),
        [[name, *map(figures.get, costs)] for name, figures in best(results).items()],
    )
    table(
        "vecmem's figure over the best of the others",
        ("figure", "against", "ratio", "target", "met"),
        [
            list((row | {"met": "yes" if row["met"] else "NO"}).values())
            for row in results["targets"]
        ],
    )
    for caveat in results["caveats"]:
        print(f"\nNote: {caveat}")
