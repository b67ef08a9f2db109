"""Standings as one web page, which runs no script and loads nothing."""

from collections.abc import Sequence

from scrapekit_suite.core.messages import local_time
from scrapekit_suite.status.charts import LINES_DRAWN, Measure, as_html, chart
from scrapekit_suite.status.records import PastRun
from scrapekit_suite.status.standing import Standing, span
from scrapekit_suite.status.table import HEADINGS, cells_of

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Scrapers</title>
<style>
:root { color-scheme: light dark; --good: #1a8f4c; --bad: #e0413a; --faint: #8885 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0 }
h2 { font-size: 1.1em; margin: 2em 0 .3em; overflow-wrap: anywhere }
p { margin: .3em 0 1em; overflow-wrap: anywhere }
a { color: inherit }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100% }
th, td { padding: .35em .7em; border-bottom: 1px solid var(--faint); text-align: left;
  vertical-align: top; white-space: nowrap }
tr > :nth-child(n+4):nth-child(-n+6) { text-align: right }
td:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 10em }
td:last-child { white-space: normal; overflow-wrap: anywhere; min-width: 20em }
td:nth-child(7) { font: 11px/20px monospace; color: gray }
.well { color: var(--good) }
.unwell { color: var(--bad); font-weight: 600 }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); gap: 1em }
figure { margin: 0; font-size: 12px; overflow-wrap: anywhere }
figure span { margin-right: .6em }
text { font-size: 11px; fill: gray }
polyline { fill: none; stroke-width: 1.5; stroke-linejoin: round }
.grid { stroke: var(--faint) }
.failed { stroke: var(--bad); stroke-width: 3; opacity: .4 }
</style>
"""


def page_of(standings: Sequence[Standing], now: float) -> str:
    well = sum(standing.healthy for standing in standings)
    numbered = list(enumerate(standings, 1))
    return "\n".join(
        [
            f"{_HEAD}<h1>{well:,} of {len(standings):,} scrapers are well</h1>",
            f"<p>As of {local_time(now)}. In the charts, a red bar is a run that failed.</p>",
            '<div class="table"><table>',
            "<tr>" + "".join(f"<th>{heading}</th>" for heading in HEADINGS) + "</tr>",
            *(_row(number, standing, now) for number, standing in numbered),
            "</table></div>",
            *(_section(number, standing) for number, standing in numbered),
            "</html>\n",
        ]
    )


def _row(number: int, standing: Standing, now: float) -> str:
    title, last_run, _, *rest = map(as_html, cells_of(standing, now))
    cells = [f'<a href="#s{number}">{title}</a>', last_run, _verdict(standing), *rest]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _verdict(standing: Standing) -> str:
    return f'<span class="{"well" if standing.healthy else "unwell"}">{standing.verdict}</span>'


def _section(number: int, standing: Standing) -> str:
    runs = standing.record.runs
    charts = [
        chart("Items", runs, {"": lambda run: run.items}, "{:,.0f}".format),
        _filled_chart(runs),
        chart("Duration", runs, {"": lambda run: run.duration}, span),
    ]
    heading = f'<h2 id="s{number}">{as_html(standing.title)}: {_verdict(standing)}</h2>'
    cause = f"<p>{as_html(standing.cause)}</p>" if standing.cause else ""
    return f'{heading}{cause}<div class="charts">{"".join(charts)}</div>'


def _filled_chart(runs: Sequence[PastRun]) -> str:
    shares: dict[str, list[float]] = {}
    for run in runs:
        for name, share in run.filled.items():
            shares.setdefault(name, []).append(share)
    by_variation = sorted(shares, key=lambda name: min(shares[name]) - max(shares[name]))
    title = "Filled"
    if len(shares) > LINES_DRAWN:
        title += f": the {LINES_DRAWN} of {len(shares)} fields that varied most"
    lines = {name: _share_of(name) for name in by_variation[:LINES_DRAWN]}
    return chart(title, runs, lines, "{:.0%}".format, top=1)


def _share_of(name: str) -> Measure:
    return lambda run: run.filled.get(name)
