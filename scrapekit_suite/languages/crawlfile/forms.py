"""Submits a form as a browser does, by the HTML standard's rules for forms."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from urllib.parse import urlencode

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.html import Element, Node, controls_by_form
from scrapekit_suite.core.urls import WEB_SCHEMES, origin_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.requests import FORM
from scrapekit_suite.languages.crawlfile.templates import select_shown

SUBMIT_BUTTON = (
    "input[type=submit i], input[type=image i], button:not([type=button i]):not([type=reset i])"
)
_CONTROLS = "input, select, textarea, button"
_MULTIPART, _PLAIN_TEXT = "multipart/form-data", "text/plain"
_LINE_BREAK = re.compile(r"\r\n?|\n")
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})

# A control's name and value. None stands for a file input with no file.
_Entry = tuple[str, str | None]


class Form:
    """A form of a page, with the controls that it owns, wherever they stand."""

    def __init__(self, element: Element, controls: list[Element], reading: Reading) -> None:
        self.element = element
        self.controls = controls
        self._reading = reading

    @property
    def names(self) -> set[str]:
        return {name for control in self.controls if (name := control.attr("name"))}

    @property
    def default_button(self) -> Element | None:
        """The button that Enter presses."""
        return next((control for control in self.controls if control.matches(SUBMIT_BUTTON)), None)

    def submit(self, button: Element | None, values: Mapping[str, str]) -> Visit | None:
        """Return the request that a press of `button` makes, or None if it goes to no web page.

        `values` replace those of the controls with their names. With no button, the form is sent
        as a script sends it. The method may be GET, which puts every value into the URL.
        """
        page = self._reading.page
        action = self._setting("action", button)
        url = (self._reading.absolute(action) if action else page.url) or ""
        url = url.partition("#")[0]
        method = self._setting("method", button).lower()
        if method == "dialog" or not url.startswith(WEB_SCHEMES):
            return None
        enctype = self._setting("enctype", button).lower() if method == "post" else FORM
        # A visit's body is text, which is sent as UTF-8 unless it is percent-encoded.
        charset = "utf-8" if enctype in (_MULTIPART, _PLAIN_TEXT) else self._charset()
        entries = _with_values(list(self._entries(button, charset)), values)
        headers = _source_headers(page.url, url) if page.url else {}
        if method != "post":
            headers.pop("Origin", None)
            return Visit(
                f"{url.partition('?')[0]}?{_urlencoded(entries, charset)}", headers=headers
            )
        headers["Content-Type"], body = _encoded(entries, enctype, charset)
        return Visit(url, headers=headers, method="POST", body=body)

    def _setting(self, name: str, button: Element | None) -> str:
        """Return the form's `action`, `method` or `enctype`, which a button may override."""
        override = button.attr(f"form{name}") if button else None
        return ((self.element.attr(name) or "") if override is None else override).strip()

    def _charset(self) -> str:
        accepted = (self.element.attr("accept-charset") or "").replace(",", " ").split()
        for name in (*accepted, self._reading.page.encoding):
            with suppress(LookupError, ValueError):
                "".encode(name)  # refuses codecs that are not for text
                known = codecs.lookup(name).name
                return "utf-8" if known.startswith("utf") else known
        return "utf-8"

    def _entries(self, button: Element | None, charset: str) -> Iterator[_Entry]:
        checked = (each for each in self.controls if each.matches("[type=radio i][checked]"))
        last_checked = {radio.attr("name"): radio for radio in checked}
        for control in self.controls:
            name, kind = control.attr("name") or "", (control.attr("type") or "").lower()
            if control == button and kind == "image":
                yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
            elif not name or control.matches(":disabled, datalist *"):
                continue
            elif control == button:
                is_unlabelled = control.tag == "input" and control.attr("value") is None
                yield name, "Submit" if is_unlabelled else control.attr("value") or ""
            elif kind == "file":
                yield name, None
            elif kind == "hidden" and name.lower() == "_charset_":
                yield name, charset.upper()
            elif kind != "radio" or control == last_checked.get(name):
                # The parser knows what each control submits, but only inside a form.
                holder = Element("form")
                holder.append(deepcopy(control))
                yield from holder.form_data()


def forms_in(reading: Reading) -> list[Form]:
    """Return the forms of a page, in order."""
    root = reading.root
    if not isinstance(root, Node):
        return []
    elements = select_shown(root, "form")
    by_id = {element.attr("id"): element for element in reversed(elements)}
    owned: dict[Element, list[Element]] = {element: [] for element in elements}
    # Bad nesting ends a form early in the tree, yet it owns the controls up to its end tag.
    written = controls_by_form(reading.page.text) if elements else []
    written_in = dict(zip(elements, written, strict=False))
    latest = None
    for element in select_shown(root, f"form, {_CONTROLS}"):
        if element.tag == "form":
            latest = element
            continue
        form_id = element.attr("form")
        owner = element.closest("form") if form_id is None else by_id.get(form_id)
        if latest and owner is None and form_id is None:
            is_stray = (element.tag, element.attr("name")) in written_in.get(latest, ())
            owner = latest if is_stray else None
        if owner in owned:
            owned[owner].append(element)
    return [Form(element, controls, reading) for element, controls in owned.items()]


def _with_values(entries: list[_Entry], values: Mapping[str, str]) -> list[_Entry]:
    """Put each value where its control stands, or else at the end."""
    waiting = dict(values)
    changed: list[_Entry] = []
    for name, value in entries:
        if name not in values:
            changed.append((name, value))
        elif name in waiting:
            changed.append((name, waiting.pop(name)))
    return [
        (_LINE_BREAK.sub("\r\n", name), value and _LINE_BREAK.sub("\r\n", value))
        for name, value in (*changed, *waiting.items())
    ]


def _source_headers(page_url: str, url: str) -> dict[str, str]:
    """Say where the form was. Another origin is told no more than the origin."""
    origin = origin_of(page_url)
    if page_url.startswith("https:") and url.startswith("http:"):
        return {"Origin": "null"}
    path = page_url.split("/", 3)[3:] if origin_of(url) == origin else []
    return {"Origin": origin, "Referer": f"{origin}/{''.join(path)}"}


def _urlencoded(entries: list[_Entry], charset: str) -> str:
    pairs = [(name, value or "") for name, value in entries]
    return urlencode(pairs, safe="*", encoding=charset, errors="xmlcharrefreplace")


def _encoded(entries: list[_Entry], enctype: str, charset: str) -> tuple[str, str]:
    """Return the content type and the body of a POST."""
    if enctype == _PLAIN_TEXT:
        return enctype, "".join(f"{name}={value or ''}\r\n" for name, value in entries)
    if enctype != _MULTIPART:
        return FORM, _urlencoded(entries, charset)
    # Not random, so that the same form gives the same request in every process.
    boundary = f"----FormBoundary{digest(repr(entries))}"
    parts = []
    for name, value in entries:
        head = f'Content-Disposition: form-data; name="{name.translate(_NAME_ESCAPES)}"'
        if value is None:
            head += '; filename=""\r\nContent-Type: application/octet-stream'
        parts.append(f"--{boundary}\r\n{head}\r\n\r\n{value or ''}\r\n")
    return f"{enctype}; boundary={boundary}", f"{''.join(parts)}--{boundary}--\r\n"
