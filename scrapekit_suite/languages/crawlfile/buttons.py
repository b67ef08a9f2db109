"""The request that a click makes on a submit button, or on a postback link of ASP.NET."""

import re
from urllib.parse import unquote

from scrapekit_suite.core.html import Element
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.forms import SUBMIT_BUTTON, forms_in
from scrapekit_suite.languages.crawlfile.matches import Match, element_of
from scrapekit_suite.languages.crawlfile.reading import Reading

_CLICKABLE = f"a, [onclick], {SUBMIT_BUTTON}"
# The quotes are escaped where the call stands in the text of a `setTimeout`.
_ARGUMENT = r"""\s*\\?['"]([^'"\\]*)\\?['"]\s*"""
_POSTBACK = re.compile(rf"(?:__doPostBack|WebForm_PostBackOptions)\({_ARGUMENT},{_ARGUMENT}")
_TARGET = "__EVENTTARGET"


def first_submission(matches: list[Match], reading: Reading) -> Visit | None:
    """Return the request of the first match that is, holds or is in such a button or link."""
    for node in filter(None, map(element_of, matches)):
        is_own = isinstance(node, Element) and node.matches(_CLICKABLE)
        clicked = node if is_own else node.select_one(_CLICKABLE) or node.closest("a, button")
        if isinstance(clicked, Element) and not _is_disabled(clicked):
            request = _submission(clicked, reading)
            if request:
                return request
    return None


def _is_disabled(element: Element) -> bool:
    return element.matches(":disabled, [disabled], [aria-disabled=true], .aspNetDisabled")


def _submission(clicked: Element, reading: Reading) -> Visit | None:
    script = f"{unquote(clicked.attr('href') or '')} {clicked.attr('onclick') or ''}"
    postback = _POSTBACK.search(script)
    is_button = clicked.matches(SUBMIT_BUTTON)
    if not (postback or is_button):
        return None
    forms = reading.once("forms", lambda: forms_in(reading))
    # On a submit button, a call with options only validates, and the button then submits.
    if not postback or (is_button and "__doPostBack" not in script):
        owner = next((form for form in forms if clicked in form.controls), None)
        return owner.submit(clicked, {}) if owner else None
    around = clicked.closest("form")
    choices = [form for form in forms if _TARGET in form.names]
    choices += (form for form in forms if form.element == around)
    values = {_TARGET: postback[1], "__EVENTARGUMENT": postback[2]}
    return choices[0].submit(None, values) if choices else None
