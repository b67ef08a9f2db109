"""Values that hold tokens, checked as far as that is possible before a page fills them."""

from collections.abc import Iterator
from typing import Any

from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.kinds import ASSERTION, Kind
from scrapekit_suite.languages.skrapr.specs import Slot, filled
from scrapekit_suite.languages.skrapr.templates import SkraprTemplate
from scrapekit_suite.languages.skrapr.tokens import Tokens


def text_slot(template: SkraprTemplate, kind: Kind, name: str, required: bool) -> Slot:
    def fill(tokens: Tokens) -> Any:
        text = kind.escape(template.fill(tokens))
        if kind.drops_blank and not required and not text.strip():
            return None
        try:
            return kind.convert(text)
        except BadValueError as error:
            raise BadValueError(f"{name}: {error}", error.hint) from None

    def fill_both_ways(tokens: Tokens) -> Any:
        # `location.href === '{{href}}'` is meant to hold for a relative link too.
        return tuple(dict.fromkeys((*fill(tokens), *fill(tokens.with_resolved_href()))))

    return Slot(fill_both_ways if kind is ASSERTION else fill, template.names, template.opening)


def sample_of(template: SkraprTemplate, kind: Kind) -> Any:
    """What a template may turn into. Raises `BadValueError` if its own text is wrong."""
    if not kind.takes_any_text:
        return None
    converted = [kind.convert(kind.escape(sample)) for sample in template.samples()]
    return converted[-1]


def deep_slot(value: Any) -> Any:
    """One slot for a list or a dict with slots in it. Anything else is returned as it is."""
    slots = list(_slots_in(value))
    if not slots:
        return value
    names = tuple(name for slot in slots for name in slot.names)
    return Slot(lambda tokens: _fill(value, tokens), names)


def _slots_in(value: Any) -> Iterator[Slot]:
    if isinstance(value, Slot):
        yield value
    elif isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _slots_in(member)


def _fill(value: Any, tokens: Tokens) -> Any:
    if isinstance(value, dict):
        return {key: _fill(member, tokens) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_fill(member, tokens) for member in value)
    return filled(value, tokens)
