"""The steps of `login`: fill in a form, post, or use the browser, and see whether that worked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.login import IS_REPEATED, TOKEN_FIELD
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.forms import SUBMIT_BUTTON, Form, forms_in
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.requests import header_text

# Saved tests hold these names.
FORM_STEP, RESPONSE_STEP = "login", "login.answer"
MAX_TOKEN_LENGTH = 16_384
_PASSWORD = "input[type=password i]"
_TYPED_INTO = f"{_PASSWORD}, input:is(:not([type]), [type=text i], [type=email i], [type=tel i])"


@dataclass(frozen=True)
class Login:
    """Reads the response to a login. On its own, it is a login of one request."""

    # What is sent, by name, so that a recording can leave the secret ones out.
    values: Mapping[str, str]
    check: Select | None
    token: Select | None
    position: Position

    def extract(self, page: Page) -> list[Found]:
        reading = Reading(page, {})
        if page.visit.step == FORM_STEP:
            return self._begin(reading)
        if self.check and not self._passes(reading):
            raise self._refused("'check' found nothing in the response", page)
        if self.token:
            return [{TOKEN_FIELD: self._token_in(reading, self.token)}]
        if not self.check and self._has_form(reading):
            raise self._refused("the form came back", page)
        return []

    def _begin(self, reading: Reading) -> list[Found]:
        """Read the login page, and return the visit that logs in, if one is needed."""
        raise NotImplementedError

    def _has_form(self, reading: Reading) -> bool:
        return False

    def _passes(self, reading: Reading) -> bool:
        return bool(self.check and self.check(reading.root, reading))

    def _token_in(self, reading: Reading, select: Select) -> str:
        matches = select(reading.root, reading)
        token = header_text(text_of(matches[0]) or "") if matches else ""
        if not token:
            raise self._refused("'token' found nothing in the response", reading.page)
        if len(token) > MAX_TOKEN_LENGTH:
            message = f"'token' found more than {MAX_TOKEN_LENGTH:,} characters"
            raise self._error(message, reading.page)
        return token.removeprefix("Bearer ")

    def _refused(self, sign: str, page: Page) -> ExtractionError:
        return self._error(f"the login was refused, as {sign}: is the password right?", page)

    def _error(self, message: str, page: Page) -> ExtractionError:
        return ExtractionError(message, page.url, self.position)


class _PageLogin(Login):
    """A login that has a page, which a site may also show in place of another."""

    def is_shown(self, page: Page) -> bool:
        reading = Reading(page, {})
        return self._has_form(reading) and not self._passes(reading)


@dataclass(frozen=True)
class FormLogin(_PageLogin):
    """Fills in a page's form, and submits it as a browser does when Enter is pressed."""

    scope: Scope

    def may_be_in(self, body: bytes) -> bool:
        names = (name.encode() for name in self.values if name.isascii() and name.isidentifier())
        return all(name in body for name in names) and b"<form" in body.lower()

    def _has_form(self, reading: Reading) -> bool:
        return bool(self._fitting_forms(reading))

    def _begin(self, reading: Reading) -> list[Found]:
        page, forms = reading.page, self._fitting_forms(reading)
        if forms:
            return [self._submission(min(forms, key=self._misfit), reading)]
        if self._passes(reading) or IS_REPEATED in page.visit.values:  # the site still knows us
            return []
        raise self._error(f"the login page has no form with {', '.join(self.values)}", page)

    def _fitting_forms(self, reading: Reading) -> list[Form]:
        return [form for form in forms_in(reading) if form.names >= set(self.values)]

    def _misfit(self, form: Form) -> tuple[bool, int]:
        """Rank a form to register with after one to log in with, though it has the same names."""
        typed = [control for control in form.controls if control.matches(_TYPED_INTO)]
        is_for_a_new_password = any(each.matches("[autocomplete~=new-password]") for each in typed)
        return is_for_a_new_password, sum(each.attr("name") not in self.values for each in typed)

    def _submission(self, form: Form, reading: Reading) -> Visit:
        page, button = reading.page, self._button_of(form)
        visit = form.submit(button, self.values)
        if not visit or (visit.method == "GET" and _is_sent_by_a_script(form, button, reading)):
            raise self._error("a script sends the login form: log in with 'render'", page)
        if not self.scope.allows(visit.url):
            raise self._error("the login form is sent to another host: add it to 'hosts'", page)
        return visit._replace(step=RESPONSE_STEP, headers={**page.visit.headers, **visit.headers})

    def _button_of(self, form: Form) -> Element | None:
        """Return the button whose name and value are among the values, or else the default one."""
        buttons = (control for control in form.controls if control.matches(SUBMIT_BUTTON))
        for button in buttons:
            if self.values.get(button.attr("name") or "") == (button.attr("value") or ""):
                return button
        return form.default_button


def _is_sent_by_a_script(form: Form, button: Element | None, reading: Reading) -> bool:
    """Whether GET is only what is left to a form whose script would never show its password."""
    element = form.element
    method = (button.attr("formmethod") if button else None) or element.attr("method") or ""
    has_password = any(control.matches(_PASSWORD) for control in form.controls)
    if not has_password or method.strip().lower() == "get":
        return False
    has_script = reading.page.tree.select_one("script, [onsubmit], [onclick]") is not None
    return has_script or not (element.attr("action") or "").strip("# ")


@dataclass(frozen=True)
class BrowserLogin(_PageLogin):
    """Looks at the login page in the browser, and then loads it again to act on it."""

    actions: Rendering
    # Finds what the first action that must be done acts on.
    first_target: Select

    def rendering(self, visit: Visit) -> Rendering:
        is_look = visit.step == FORM_STEP
        return replace(self.actions, actions=(), wait=None) if is_look else self.actions

    def may_be_in(self, body: bytes) -> bool:
        return b"password" in body

    def _has_form(self, reading: Reading) -> bool:
        root = reading.root
        has_password = isinstance(root, Node) and root.select_one(_PASSWORD) is not None
        return has_password and bool(self.first_target(root, reading))

    def _begin(self, reading: Reading) -> list[Found]:
        visit = reading.page.visit
        is_known = self._passes(reading) or IS_REPEATED in visit.values
        if is_known and not self.first_target(reading.root, reading):
            return []
        return [visit._replace(step=RESPONSE_STEP)]
