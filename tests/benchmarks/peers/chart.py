"""The comparison as an SVG: a small bar chart for each figure."""

from html import escape

from tests.benchmarks.peers.report import best
from tests.benchmarks.peers.systems import TEXT_ONLY, VECMEM

LOCOMO = "turn recall@10"
PANELS = (
    (LOCOMO, "LoCoMo turn recall@10, on equal input", "%, higher is better"),
    ("top 1", "agent-notes top 1 (vecmem is tuned on it)", "%, higher is better"),
    ("process_ms", "Whole-process search", "ms, lower is better"),
    ("warm_ms", "Warm search", "ms, lower is better"),
    ("import_rate", "Import, by the quickest way in", "a second, higher is better"),
    ("add_rate", "Adding one at a time", "a second, higher is better"),
    ("process_mb", "Peak memory of one search", "MB, lower is better"),
    ("install_mb", "Installed size", "MB, lower is better"),
)
MARGIN, WIDTH, HEIGHT, ROW, LABELS, BARS = 24, 420, 156, 21, 140, 210
OURS, THEIRS, INK, FAINT = "#0969da", "#afb8c1", "#1f2328", "#656d76"


def _text(x, y, words, fill=INK, more=""):
    return f'<text x="{x:.0f}" y="{y}" fill="{fill}" {more}>{escape(words)}</text>'


def _panel(title, unit, values):
    yield (
        f'<text y="14" fill="{INK}"><tspan font-weight="bold">{title}</tspan>'
        f'<tspan dx="8" fill="{FAINT}" font-size="11">{unit}</tspan></text>'
    )
    full = 100 if unit.startswith("%") else max(values.values())
    for row, (name, value) in enumerate(values.items()):
        y, length = 26 + row * ROW, max(1, BARS * value / full)
        colour = OURS if name == VECMEM.name else THEIRS
        yield _text(LABELS - 8, y + 12, name, more='text-anchor="end"')
        yield f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="15" rx="2" fill="{colour}"/>'
        yield _text(LABELS + length + 6, y + 12, f"{value:,.{int(value < 100)}f}")


def draw(results):
    systems = best(results)
    # vecmem's usual records hold fields that the peers are not given.
    text_only = results["systems"][TEXT_ONLY.name]["modes"]["default"]
    systems[VECMEM.name][LOCOMO] = text_only["locomo"][LOCOMO]
    width, height = 2 * (MARGIN + WIDTH), 2 * MARGIN + HEIGHT * len(PANELS) // 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="13" role="img">',
        "<title>vecmem beside four other memory tools</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#ffffff"/>',
    ]
    for number, (key, title, unit) in enumerate(PANELS):
        x, y = MARGIN + number % 2 * WIDTH, MARGIN + number // 2 * HEIGHT
        values = {name: figures[key] for name, figures in systems.items()}
        parts += [f'<g transform="translate({x} {y})">', *_panel(title, unit, values), "</g>"]
    caption = (
        f"make bench-peers on {results['machine']}. The same MiniLM for all, and each peer's best "
        f"mode. LoCoMo: {results['turns']:,} turns, {results['questions']} questions."
    )
    parts += [_text(MARGIN, height - 18, caption, FAINT, 'font-size="11"'), "</svg>\n"]
    return "\n".join(parts)
