"""Character references. Text, attributes and finished values each have their own rules."""

import re
import sys
from html.entities import html5, name2codepoint

from scrapekit_suite.languages.common.tree import join_surrogates

_HTML4 = {name: chr(code) for name, code in name2codepoint.items()}
_IN_ATTRIBUTES = {**_HTML4, "apos": "'"}
_REFERENCE = re.compile(
    r"&(?:#(?P<decimal>[0-9]++)|#[xX](?P<hex>[0-9a-fA-F]++)|(?P<name>[a-zA-Z][-.a-zA-Z0-9]*+))"
    r"(?P<semicolon>;?)"
)
_CONTROLS = {"\x85": "...", "\x91": "'", "\x92": "'", "\x96": ""}
_CONTROL = re.compile(f"[{''.join(_CONTROLS)}]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode_text(text: str) -> str:
    return _whole(_REFERENCE.sub(_in_text, text))


def replace_controls(text: str) -> str:
    return _CONTROL.sub(lambda control: _CONTROLS[control[0]], text)


def decode_attribute(text: str) -> str:
    return _whole(_REFERENCE.sub(_in_attribute, text)) if "&" in text else text


def clean(text: str) -> str:
    """Decode references, drop line breaks and trim. Every text value passes here last.

    >>> clean(" a &lt; b\\n&apos;&copy ")
    'a < b&apos;&copy'
    """
    if "&" in text:
        text = _REFERENCE.sub(_in_value, text)
    if not text.isascii():
        text = _whole(text)
    return trimmed(text) if "\n" in text or "\r" in text else text.strip()


def trimmed(text: str) -> str:
    """Drop line breaks, and the white space at both ends."""
    return text.strip().replace("\n", "").replace("\r", "")


def _in_text(found: re.Match[str]) -> str:
    html5_name = found[0][1:] if found["semicolon"] else ""
    return _character(found, _HTML4) or html5.get(html5_name, found[0])


def _in_attribute(found: re.Match[str]) -> str:
    return (found["semicolon"] and _character(found, _IN_ATTRIBUTES)) or found[0]


def _in_value(found: re.Match[str]) -> str:
    return (found["semicolon"] and _character(found, _HTML4)) or found[0]


def _character(found: re.Match[str], names: dict[str, str]) -> str | None:
    if found["name"]:
        return names.get(found["name"])
    # Eight digits are past the last code point already.
    digits = (found["decimal"] or found["hex"]).lstrip("0")[:8]
    code = int(digits or "0", 10 if found["decimal"] else 16)
    return chr(code) if code <= sys.maxunicode else None


def _whole(text: str) -> str:
    """Join the halves of surrogate pairs. A lone half could not be written to any feed."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return join_surrogates(text)
