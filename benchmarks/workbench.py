"""How long the workbench takes from a key press to the painted table, on a page of 200 KB.

python benchmarks/workbench.py [EDITS]
"""

import json
import statistics
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from scrapekit_suite.browser.launch import launch_options

PAGE_BYTES = 200_000
CARD = """<div class="card"><h2><a href="/p/{0}">Product {0}</a></h2><img src="/i/{0}.png" alt="">
<p class="about">Sturdy, light and <b>made to last</b>, in a box of {0}.</p>
<span class="price">{0}.50</span> <span class="stock">In stock</span></div>
"""
SCRAPE = {"name": "Scrape", "gather": {"first": "$('h2').textContent", "vEDIT": "$$('h2').length"}}
RULE = {"type": "UrlPattern", "urlPattern": ".", "tasks": [SCRAPE]}
ROWS = {
    "key-path": [{"tag": tag} for tag in "html body div h2 a".split()],
    "values": [[{"attr": "href"}]],
}
# Keys are typed at EDIT, which is in the name of a column. A CSpider program waits for Run.
DEFINITIONS = {
    "crawl file": (
        "shop.yaml",
        "each: .card\nfields:\n  name: h2\n  url: {css: a, type: url}\n"
        "  price: {css: .price, type: number}\n  stock: .stock\n  vEDIT: .about\n",
    ),
    "ScrapeKit": (
        "shop.sk",
        "@main\nCreateVar NSMutableArray rows\n:next\nPushBetween <h2> exclude </h2>\n"
        "IfFailure done\nCreateVar Row row\nPopIntoVar row vEDIT\nAssignVar row rows\n"
        "Goto next\n:done\n",
        *("-a", "each=rows"),
    ),
    "data_def": (
        "rows.json",
        json.dumps({"data": ROWS, "values": {"name": {"varid": 0}, "vEDIT": {"varid": 1}}}),
    ),
    "ZScrape": ("shop.js", "($) => $('h2').get().map((at) => ({vEDIT: $(at).text()}))"),
    "Skrapr": (
        "flow.json",
        json.dumps({"startup": [{"name": "Navigate", "url": "URL"}], "rules": [RULE]}),
    ),
}
PUT_CURSOR = """(index) => {
  const editor = document.querySelector(".CodeMirror").CodeMirror;
  editor.focus();
  editor.setCursor(editor.posFromIndex(index));
}"""
WATCH = """(column) => {
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), {once: true, capture: true});
  window.took = new Promise((done) => {
    const observer = new MutationObserver(() => {
      const heads = [...document.querySelectorAll("#items th")];
      if (!heads.some((head) => head.textContent === column)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - pressed)));
    });
    observer.observe(document.getElementById("items"), {childList: true});
  });
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def measure(browser, folder, url, edits, name, text, *options):
    """The number of items, and the milliseconds that each edit took."""
    before, after = text.replace("URL", url).split("EDIT")
    (folder / name).write_text(before + after)
    command = [sys.executable, "-m", "scrapekit_suite", "workbench", name, url, *options]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            tab = browser.new_page(viewport={"width": 1440, "height": 900})
            announcement = next(line for line in process.stderr if "http://" in line)
            tab.goto(announcement.split()[-1])
            tab.locator("#items table").wait_for()
            tab.evaluate(PUT_CURSOR, len(before))
            times = []
            for number in range(1, edits + 1):
                tab.evaluate(WATCH, "v" + "x" * number)
                tab.keyboard.press("x")
                times.append(tab.evaluate("window.took"))
                tab.wait_for_timeout(100)
            return tab.inner_text("#item-count"), times
        finally:
            process.terminate()


def main(edits=30):
    page, number = "<!DOCTYPE html><html><head><title>Shop</title></head><body>", 0
    while len(page) < PAGE_BYTES:
        page += CARD.format(number := number + 1)
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "index.html").write_text(f"{page}</body></html>")
        site = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/"
        browser = playwright.chromium.launch(**launch_options(playwright.chromium, None, True, {}))
        print("| Language | Items | Median | Slowest |\n| --- | --- | --- | --- |")
        for language, definition in DEFINITIONS.items():
            items, times = measure(browser, folder, url, edits, *definition)
            median, slowest = statistics.median(times), max(times)
            print(f"| {language} | {items} | {median:.0f} ms | {slowest:.0f} ms |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
