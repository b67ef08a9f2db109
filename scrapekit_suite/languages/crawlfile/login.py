"""`login`: fill in a form, and see whether that worked."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.html import Element
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.requests import FORM

# Saved tests hold these names.
FORM_STEP, RESPONSE_STEP = "login", "login.answer"
_BUTTONS = "input[type=submit], button:not([type=button]):not([type=reset])"


@dataclass(frozen=True, slots=True)
class Login:
    values: Mapping[str, str]
    check: Select | None
    scope: Scope
    position: Position

    def extract(self, page: Page) -> list[Found]:
        reading = Reading(page, {})
        passes = bool(self.check and self.check(reading.root, reading))
        form = next((form for form in page.tree.select("form") if self._fits(form)), None)
        if page.visit.step == RESPONSE_STEP:
            if passes or (self.check is None and form is None):
                return []
            seen = "'check' found nothing in the response" if self.check else "the form came back"
            raise self._error(f"the login was refused, as {seen}: is the password right?", page)
        if form:
            return [self._submission(form, reading)]
        if passes:  # the site still knows us
            return []
        raise self._error(f"the login page has no form with {', '.join(self.values)}", page)

    def _fits(self, form: Element) -> bool:
        return {control.attr("name") for control in form.select("[name]")} >= set(self.values)

    def _submission(self, form: Element, reading: Reading) -> Visit:
        """What a browser sends when Enter is pressed."""
        page = reading.page
        pairs = [pair for pair in form.form_data() if pair[0] not in self.values]
        pairs += self.values.items()
        button = form.select_one(_BUTTONS)
        if button and (name := button.attr("name")) and name not in self.values:
            pairs.append((name, button.attr("value") or ""))
        action = (form.attr("action") or "").strip()
        url = (reading.absolute(action) if action else page.url) or ""
        if not url.startswith(WEB_SCHEMES) or not self.scope.allows(url):
            raise self._error("the login form is sent to another host: add it to 'hosts'", page)
        charset = "utf-8" if page.encoding.startswith("utf") else page.encoding
        content = urlencode(pairs, encoding=charset, errors="xmlcharrefreplace")
        url, headers = url.partition("#")[0], {**page.visit.headers, "Referer": page.url or ""}
        if (form.attr("method") or "").strip().lower() != "post":
            return Visit(f"{url.partition('?')[0]}?{content}", RESPONSE_STEP, headers=headers)
        headers["Content-Type"] = FORM
        return Visit(url, RESPONSE_STEP, headers=headers, method="POST", body=content)

    def _error(self, message: str, page: Page) -> ExtractionError:
        return ExtractionError(message, page.url, self.position)
