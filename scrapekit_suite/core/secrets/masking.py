"""Takes known secrets out of texts: for good, or so that they can be put back."""

import base64
import re
import string
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from scrapekit_suite.core.secrets.parts import base64_forms, from_base64, parts_of, variants_of
from scrapekit_suite.core.secrets.spellings import (
    SHORTEST_MASKED,
    pattern_for,
    pattern_with_groups,
    spellings,
)

# A reference stands between two marks. It is `NAME:CHOICES` or `NAME/PART:CHOICES`, with a digit
# for the spelling of each character, or else the base64 of a Basic login that holds references.
_MARK = "\0"
_REFERENCE = f"{_MARK}([^{_MARK}]*){_MARK}"
_DIGITS = string.digits + string.ascii_lowercase
_BASIC_LOGIN = r"(?<=[Bb]asic )[A-Za-z0-9+/]{4,}+=*+"


class Secrets:
    """Secret values by the names of their variables, and whatever they may be turned into."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values = _longest_first({name: text for name, text in (values or {}).items() if text})

    def __bool__(self) -> bool:
        return bool(self._values)

    def __repr__(self) -> str:
        return f"Secrets({self.names})"

    @property
    def names(self) -> list[str]:
        return list(self._values)

    def including(self, others: Mapping[str, str]) -> "Secrets":
        return Secrets({**others, **self._values})

    def mask(self, text: str) -> str:
        """Write `***` for each secret.

        >>> Secrets({"KEY": "a b/c"}).mask("GET /?key=a%20b%2fc")
        'GET /?key=***'
        """
        if not self._values:
            return text
        return self._maskable.sub("***", re.sub(_BASIC_LOGIN, self._masked_login, text))

    def values_in(self, text: str) -> list[str]:
        """Return the secrets that a text holds, in any spelling."""
        values = (value.strip() for value in self._values.values())
        return sorted(value for value in values if re.search(pattern_for(value), text))

    def mask_within(self, data: Any) -> Any:
        return _map_texts(data, self.mask) if self._values else data

    def hide(self, data: Any) -> Any:
        """Put a reference in the place of each secret, at any depth. `reveal` undoes it."""
        return _map_texts(data, lambda text: self._hideable.sub(self._reference, text))

    def reveal(self, data: Any) -> Any:
        return _map_texts(data, lambda text: re.sub(_REFERENCE, self._revealed, text))

    def _masked_login(self, found: re.Match[str]) -> str:
        return "***" if self._maskable.search(_login_text(found[0])) else found[0]

    def _reference(self, found: re.Match[str]) -> str:
        if found[0] == _MARK:
            # A mark that a page supplied becomes an empty reference, which calls up no secret.
            return _MARK * 2
        if not found.lastindex:
            return self._login_reference(found[0])
        name, value = self._searched[found.lastindex - 1]
        spelt = re.fullmatch(pattern_with_groups(value), found[0])
        assert spelt
        pairs = zip(value, spelt.groups(), strict=True)
        choices = "".join(_DIGITS[spellings(char).index(spelling)] for char, spelling in pairs)
        return f"{_MARK}{name}:{choices}{_MARK}"

    def _login_reference(self, token: str) -> str:
        login = from_base64(token)
        hidden = self.hide(login)
        if hidden == login:
            # It may still hold a secret as it stands.
            return str(self.hide(token))
        return f"{_MARK}{base64.b64encode(hidden).decode()}{_MARK}"

    def _revealed(self, reference: re.Match[str]) -> str:
        name, _, choices = reference[1].rpartition(":")
        if not reference[1]:
            return _MARK
        if not name:
            return base64.b64encode(self.reveal(from_base64(reference[1]))).decode()
        # The variable may have been given a new value since, or have none.
        value = self._forms.get(name, "")
        characters = []
        for char, choice in zip(value, choices.ljust(len(value), "0"), strict=False):
            forms = spellings(char)
            characters.append(forms[min(int(choice, len(_DIGITS)), len(forms) - 1)])
        return "".join(characters) if value else "***"

    @cached_property
    def _forms(self) -> dict[str, str]:
        """Each secret, and each part or encoding of one, by the name that a reference gives it."""
        forms = dict(self._values)
        for name, value in self._values.items():
            derived = variants_of(value) | parts_of(value)
            encoded = base64_forms(value.strip())
            for label, text in (derived | encoded).items():
                if len(text) >= SHORTEST_MASKED:
                    forms[f"{name}/{label}"] = text
        return _longest_first(forms)

    @cached_property
    def _searched(self) -> list[tuple[str, str]]:
        """The forms that differ, each under its first name."""
        names: dict[str, str] = {}
        for name, text in self._forms.items():
            names.setdefault(text, name)
        return [(name, text) for text, name in names.items()]

    @cached_property
    def _hideable(self) -> re.Pattern[str]:
        groups = (f"({pattern_for(text)})" for _, text in self._searched)
        return re.compile("|".join([*groups, _BASIC_LOGIN, _MARK]))

    @cached_property
    def _maskable(self) -> re.Pattern[str]:
        texts = (text for _, text in self._searched if len(text) >= SHORTEST_MASKED)
        return re.compile("|".join(map(pattern_for, texts)) or "(?!)")


def _login_text(token: str) -> str:
    login = from_base64(token)
    # Scrapy encodes a login as Latin-1, and browsers as UTF-8.
    return f"{login.decode('latin-1')} {login.decode(errors='replace')}"


def _longest_first(texts: Mapping[str, str]) -> dict[str, str]:
    return dict(sorted(texts.items(), key=lambda pair: -len(pair[1])))


def _map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """Change every text but the keys of mappings."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, bytes):
        return change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if type(data) is dict:
        return {key: _map_texts(value, change) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(_map_texts(value, change) for value in data)
    return data
