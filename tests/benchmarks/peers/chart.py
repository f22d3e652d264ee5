"""The comparison as an SVG: a small bar chart for each figure."""

from html import escape

from tests.benchmarks.peers.report import at_best
from tests.benchmarks.peers.systems import VECMEM, WITH_FIELDS

SCORES = (
    ("LoCoMo", "turn recall@10"),
    ("real-notes", "top 5"),
    ("swe-contextbench", "hit@5"),
    ("agent-notes", "paraphrases top 5"),
)
COSTS = (
    ("process_ms", "Whole-process search", "ms, lower is better"),
    ("warm_ms", "Warm search", "ms, lower is better"),
    ("bulk_rate", "Adding in bulk", "a second, higher is better"),
    ("add_rate", "Adding one at a time", "a second, higher is better"),
    ("process_mb", "Peak memory of one search", "MB, lower is better"),
    ("install_mb", "Installed size", "MB, lower is better"),
)
MARGIN, WIDTH, HEIGHT, ROW, LABELS, BARS = 24, 420, 177, 21, 140, 210
COLOURS = {VECMEM.name: "#0969da", WITH_FIELDS.name: "#8cbcf5"}
THEIRS, INK, FAINT = "#afb8c1", "#1f2328", "#656d76"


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
        colour = COLOURS.get(name, THEIRS)
        yield _text(LABELS - 8, y + 12, name, more='text-anchor="end"')
        yield f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="15" rx="2" fill="{colour}"/>'
        yield _text(LABELS + length + 6, y + 12, f"{value:,.{int(value < 100)}f}")


def _panels(results):
    for name, column in SCORES:
        scores = {s: at_best(modes)[column] for s, modes in results["ranking"][name].items()}
        yield f"{name}: {column}", "%, higher is better", scores
    for key, title, unit in COSTS:
        yield title, unit, {s: figures[key] for s, figures in results["costs"]["systems"].items()}


def draw(results):
    panels = list(_panels(results))
    width, height = 2 * (MARGIN + WIDTH), 2 * MARGIN + HEIGHT * len(panels) // 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="13" role="img">',
        "<title>vecmem beside four other memory tools</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#ffffff"/>',
    ]
    for number, panel in enumerate(panels):
        x, y = MARGIN + number % 2 * WIDTH, MARGIN + number // 2 * HEIGHT
        parts += [f'<g transform="translate({x} {y})">', *_panel(*panel), "</g>"]
    caption = (
        f"{results['costs']['machine']}. The same model and texts for all, and each peer's best mode."
        " Fields: a turn's speaker, thread and date."
    )
    parts += [_text(MARGIN, height - 18, caption, FAINT, 'font-size="11"'), "</svg>\n"]
    return "\n".join(parts)
