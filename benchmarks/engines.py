"""Time extraction alone, through Python: python benchmarks/engines.py

Each language reads a table beside the code that one would write by hand, at two sizes.
"""

import json
import tempfile
import time
from functools import partial
from pathlib import Path

import parsel

from scrapekit_suite import load

SCRIPT = """@main
CreateVar NSMutableArray rows
:row
PushBetween <tr> exclude </tr> exclude
IfFailure done
CreateVar NSMutableArray cells
:cell
PushBetween <td> exclude </td> exclude
IfFailure saved
PopIntoVar cells
Goto cell
:saved
AssignVar cells rows
Pop
Goto row
:done
"""
CRAWL_FILE = "each: tr\nfields: {cells: {each: td}}"
DATA_DEF = json.dumps(
    {
        "data": {
            "init-path": [{"tag": "table"}],
            "key-path": [{"tag": "tr", "select": "tag"}],
            "values": [[{"tag": "td", "index": column, "select": "text"}] for column in range(8)],
        }
    }
)


def between(text, opening, closing):
    found, at = [], 0
    while (at := text.find(opening, at)) >= 0:
        begin = at + len(opening)
        at = text.find(closing, begin)
        found.append(text[begin:at])
    return found


def with_find(page):
    return [between(row, "<td>", "</td>") for row in between(page, "<tr>", "</tr>")]


def with_parsel(page):
    return [row.css("td::text").getall() for row in parsel.Selector(page).css("tr")]


# file name: (definition, its items as rows, the hand-written way)
CONTESTS = {
    "table.sk": (SCRIPT, lambda items: items[0]["rows"], with_find),
    "table.yaml": (CRAWL_FILE, lambda items: [item["cells"] for item in items], with_parsel),
    "table.json": (DATA_DEF, lambda items: [item["row"][1:] for item in items], with_parsel),
}


def fastest(work):
    times = []
    for _ in range(20):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result


def table(rows):
    cells = (
        "".join(f"<td>{' '.join([f'{r}.{c}'] * 10)}</td>" for c in range(8)) for r in range(rows)
    )
    return "<table>" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"


def main(folder):
    for name, (text, as_rows, by_hand) in CONTESTS.items():
        (folder / name).write_text(text)
        definition = load(folder / name)
        for rows in 200, 2000:
            ours, items = fastest(partial(definition.extract, table(rows)))
            theirs, wanted = fastest(partial(by_hand, table(rows)))
            assert as_rows(items) == wanted, "the results differ"
            figures = f"{ours * 1e3:8.2f} ms{theirs * 1e3:8.2f} ms"
            print(f"{name:12}{rows:6} rows{figures} {by_hand.__name__}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp:
        main(Path(temp))
