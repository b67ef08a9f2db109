"""Forms are submitted as Chromium submits them."""

import re

import pytest
from playwright.sync_api import sync_playwright

from scrapekit_suite.browser.launch import launch_options
from scrapekit_suite.core.page import Download
from scrapekit_suite.languages.crawlfile.forms import forms_in
from scrapekit_suite.languages.crawlfile.reading import Reading

CONTROLS = """
    <input name=a value="é €&amp;*"><input name=off disabled><input type=hidden name=_charset_>
    <fieldset disabled><legend><input name=legend></legend><input name=inner></fieldset>
    <input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>
    <input type=checkbox name=c checked><input type=checkbox name=d><input type=file name=f>
    <select name=s><option>one<option>two</select><textarea name='t"'>a\nb</textarea>
    <template><input name=hidden></template><input name=other form=second>
    <input type=submit name=first value=no><input type=reset name=reset>
"""
GO = "<button id=go name=go value=1>Go</button>"
FORMS = {
    "get": f"<form action='/to?old=1#x'>{CONTROLS}{GO}</form>",
    "post": f"<form method=POST>{CONTROLS}<input type=submit name=go id=go></form>",
    "multipart": f"<form method=post enctype=multipart/form-data>{CONTROLS}{GO}</form>",
    "plain": f"<form method=post enctype=text/plain>{CONTROLS}{GO}</form>",
    "charset": f"<form method=post accept-charset='no KOI8-R'><input name=a value=я€>{GO}</form>",
    "outside": "<input name=a form=f><form id=f method=post></form><button form=f id=go>x</button>",
    "overrides": """<base href=/base/><form action=/no><input name=a>
        <button id=go formaction=to formmethod=post
        formenctype=multipart/form-data>x</button></form>""",
    "misnested": f"<div><form method=post></div><input name=a />{GO}</form><input name=after>",
    "after a table": f"<table><form method=post><tr><td>{GO}</tr></form></table><input name=a>",
    "in a table": f"<table><form method=post><tr><td><input name=a>{GO}</td></tr></form></table>",
}


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        kind = playwright.chromium
        yield kind.launch(**launch_options(kind, None, True, {})).new_page()


def without_boundary(text):
    return text and re.sub(r"----\w*FormBoundary\w+", "B", text)


@pytest.mark.parametrize("name", FORMS)
def test_as_chromium_does(name, serve, tab):
    page = f"<!DOCTYPE html><link rel=icon href=data:,>{FORMS[name]}<form id=second></form>"
    site = serve({"*": page})
    tab.goto(f"{site.url}/page?q=1")
    with tab.expect_navigation():
        tab.click("#go")
    theirs = site.asked[-1]
    reading = Reading(Download(page.encode(), f"{site.url}/page?q=1", "utf-8").page(), {})
    ours = forms_in(reading)[0].submit(reading.root.select_one("#go"), {})
    assert (ours.method, ours.url) == (theirs.method, site.url + theirs.path)
    assert without_boundary(ours.body) == without_boundary(theirs.body.decode())
    for header in ("Origin", "Referer", "Content-Type"):
        assert without_boundary(ours.headers.get(header)) == without_boundary(
            theirs.headers[header]
        )


def test_values_replace_those_of_their_controls():
    page = b"""<form method=post action=//b.test/><input name=a><input name=b value=1>
        <button type=button></button><button name=go></button></form>"""
    (form,) = forms_in(Reading(Download(page, "https://ada:pw@a.test/secret").page(), {}))
    request = form.submit(form.default_button, {"c": "3", "a": "2"})
    assert request.body == "a=2&b=1&go=&c=3"
    assert request.headers["Referer"] == "https://a.test/"
