"""Draw docs/speed.svg from the first table of docs/speed.md: python benchmarks/chart.py"""

import re
from html import escape
from itertools import dropwhile, takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
LABELS, BARS, LINE = 160, 400, 22
STYLE = "text { font: 13px sans-serif; fill: #1f2328 } .title { font-weight: bold }"


def first_table(text):
    lines = dropwhile(lambda line: not line.startswith("|"), text.splitlines())
    rows = takewhile(lambda line: line.startswith("|"), lines)
    head, _, *body = ([cell.strip(" `") for cell in row.split("|")[1:-1]] for row in rows)
    return head, body


def draw(head, body):
    """A group of bars for each column, on a scale of its own."""
    shapes, y = [], 0
    for column, title in enumerate(head[1:], 1):
        seconds = {row[0]: float(re.match(r"[\d.]+", row[column])[0]) for row in body}
        y += LINE + 8
        shapes.append(f'<text class="title" x="12" y="{y}">{escape(title)}</text>')
        for name, value in seconds.items():
            y += LINE
            width = round(BARS * value / max(seconds.values()))
            colour = "#1a7f64" if "scrapekit" in name or "suite" in name else "#9aa4af"
            shapes += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LABELS}" y="{y - 13}" width="{width}" height="16" fill="{colour}"/>',
                f'<text x="{LABELS + width + 6}" y="{y}">{value:g} s</text>',
            ]
    size = f'width="{LABELS + BARS + 70}" height="{y + LINE}"'
    ground = f'<style>{STYLE}</style><rect {size} fill="#fff"/>'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', ground, *shapes, "</svg>\n"]
    )


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(*first_table((DOCS / "speed.md").read_text())))
