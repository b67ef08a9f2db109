"""Runs the CSS that the tree's own matcher lacks or gets wrong, by way of XPath.

A part that XPath cannot say is written as a made-up attribute. In the translation, that attribute
is replaced by a condition, which may call back into Python.
"""

import re
from collections.abc import Callable
from typing import Any

from scrapekit_suite.core.html import Comment, Element, Node, XPath, css_to_xpath
from scrapekit_suite.languages.crawlfile.css_syntax import Chain, Part

_Test = Callable[[Element], bool]

_STAND_IN = "scrapekit-condition-"
_AS_IN_CHROMIUM = {
    ":disabled": ":disabled, select:disabled :is(option, optgroup)",
    ":enabled": ":enabled:not(select:disabled *)",
    ":optional": ":is(button, input, select, textarea):not(:required)",
}
_ATTRIBUTE_NAME = re.compile(r"\[\s*([\w-]*)")


def needs_xpath(part: Part, *, xml: bool) -> bool:
    return part.kind == "contains" or _own_test(part, xml) is not None


def select_by_xpath(chains: list[Chain], *, xml: bool) -> Callable[[Node], list[Element]]:
    """The function searches an element and what is in it."""
    conditions: list[str] = []
    tests: list[_Test] = []

    def stand_in(condition: str) -> str:
        conditions.append(condition)
        return f"[{_STAND_IN}{len(conditions) - 1}]"

    def translatable(part: Part) -> str:
        if part.kind == "contains":
            return stand_in(f"contains(., {xpath_literal(part.argument)})")
        own_test = _own_test(part, xml)
        if own_test is None and _is_translated_rightly(part):
            return part.text
        tests.append(own_test or (lambda element: element.matches(part.text)))
        return _rough_test(part) + stand_in(f"passes({len(tests) - 1})")

    def passes(context: Any, index: float) -> bool:
        return tests[int(index)](context.context_node)

    selector = ",".join("".join(map(translatable, chain.parts)) for chain in chains)
    expression = re.sub(
        rf"@{_STAND_IN}(\d+)", lambda found: conditions[int(found[1])], css_to_xpath(selector)
    )
    # Any extension turns off the engine's shortcuts for long lists.
    compiled: Any = XPath(expression, extensions={(None, "passes"): passes} if tests else None)
    return lambda node: list(compiled(node))


def xpath_literal(text: str) -> str:
    if "'" not in text:
        return f"'{text}'"
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


def _is_translated_rightly(part: Part) -> bool:
    """The translation lowers the case of names, and knows nothing of quirks mode."""
    if part.kind == "type":
        return part.text == part.text.lower()
    if part.kind == "attribute":
        return not _has_capitals(part)
    return part.kind not in ("class", "id", "pseudo") or part.text.lower() == ":scope"


def _rough_test(part: Part) -> str:
    """Spares most elements the call into Python."""
    if part.kind == "class":
        return f"[class~={part.text[1:]} i]" if "\\" not in part.text else "[class]"
    return {"id": "[id]", "type": "*"}.get(part.kind, "")


def _own_test(part: Part, xml: bool) -> _Test | None:
    """For the parts where the tree's matcher differs from a browser's."""
    if part.kind == "pseudo":
        name = part.text.lower()
        if name in _AS_IN_CHROMIUM:
            return lambda element: element.matches(_AS_IN_CHROMIUM[name])
        return {":empty": _is_empty, ":checked": _is_checked}.get(name)
    if part.kind == "attribute" and not xml and _has_capitals(part):
        return lambda element: _has_attribute(element, part)
    return None


def _attribute_name(part: Part) -> str:
    found = _ATTRIBUTE_NAME.match(part.text)
    return found[1] if found else ""


def _has_capitals(attribute: Part) -> bool:
    name = _attribute_name(attribute)
    return name != name.lower()


def _has_attribute(element: Element, part: Part) -> bool:
    """SVG has names such as `viewBox`, which the matcher looks for in lower case."""
    name = _attribute_name(part)
    value = element.attr(name)
    return value is not None and Element("p", {name.lower(): value}).matches(part.text)


def _is_empty(element: Element) -> bool:
    """To a browser, whitespace is content."""
    return element.tag == "template" or all(isinstance(child, Comment) for child in element)


def _is_checked(element: Element) -> bool:
    """A drop-down list shows one option: the last that is `selected`, or else the first."""
    menu = element.closest("select:not([multiple])") if element.tag == "option" else None
    if menu is None:
        return element.matches(":checked")
    selected = menu.select("option[selected]")
    if selected or (menu.attr("size") or "1") not in ("0", "1"):
        return selected[-1:] == [element]
    return menu.select_one("option:not(:disabled)") == element
