"""Small line charts over time, as SVG."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from html import escape

from scrapekit_suite.core.errors import printable
from scrapekit_suite.status.records import PastRun
from scrapekit_suite.status.table import minute_of

_WIDTH, _HEIGHT = 380, 130
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 372, 10, 108
_COLOURS = ("#2a78d6", "#d98200", "#1a9e77", "#9656c9", "#c9509b", "#7d8590")
LINES_DRAWN = len(_COLOURS)

# Gives a run's value, or None if it has none.
Measure = Callable[[PastRun], float | None]


def as_html(text: str) -> str:
    return escape(printable(text))


def chart(
    title: str,
    runs: Sequence[PastRun],
    lines: Mapping[str, Measure],
    label: Callable[[float], str],
    top: float | None = None,
) -> str:
    """Draw lines from zero up to `top` or their highest value. Runs that failed are marked."""
    first, last = runs[0].started, runs[-1].started
    values = {name: [(run, measure(run)) for run in runs] for name, measure in lines.items()}
    highest = top or max((value or 0 for line in values.values() for _, value in line), default=0)
    highest = highest or 1

    def x_of(run: PastRun) -> str:
        share = (run.started - first) / (last - first) if last > first else 1
        return f"{_LEFT + share * (_RIGHT - _LEFT):.1f}"

    def y_of(value: float) -> str:
        return f"{_BOTTOM - value / highest * (_BOTTOM - _TOP):.0f}"

    parts = [_grid(highest, label), _dates(first, last)]
    for run in runs:
        if run.verdict not in ("healthy", "running"):
            said = as_html(f"{minute_of(run.started)} {run.verdict}: {run.cause}")
            mark = f'<path class="failed" d="M{x_of(run)} {_TOP}V{_BOTTOM}">'
            parts.append(f"{mark}<title>{said}</title></path>")
    legend = []
    for (name, line), colour in zip(values.items(), _COLOURS, strict=False):
        points = [(x_of(run), y_of(value)) for run, value in line if value is not None]
        if points:
            joined = " ".join(map(",".join, points))
            parts.append(f'<polyline stroke="{colour}" points="{joined}"/>')
            parts.append('<circle r="2.5" fill="{}" cx="{}" cy="{}"/>'.format(colour, *points[-1]))
        if name:
            legend.append(f'<span><b style="color:{colour}">●</b> {as_html(name)}</span>')
    svg = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{as_html(title)}">'
    caption = f"<figcaption>{as_html(title)}</figcaption>"
    return f"<figure>{caption}{svg}{''.join(parts)}</svg>{' '.join(legend)}</figure>"


def _grid(highest: float, label: Callable[[float], str]) -> str:
    return "".join(
        f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>'
        f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{label(value)}</text>'
        for value, y in ((0, _BOTTOM), (highest, _TOP))
    )


def _dates(first: float, last: float) -> str:
    form = "%Y-%m-%d" if last - first > 3 * 86_400 else "%Y-%m-%d %H:%M"
    return "".join(
        f'<text x="{x}" y="{_HEIGHT - 5}" text-anchor="{side}">'
        f"{datetime.fromtimestamp(seconds):{form}}</text>"
        for seconds, x, side in ((first, _LEFT, "start"), (last, _RIGHT, "end"))
    )
