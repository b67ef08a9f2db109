"""The caller's own functions."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from scrapekit_suite.languages.datadef.scalars import is_integer

FIRST_HOOK = 100

Hook = Callable[..., Any]


def registered(hooks: Mapping[Any, Hook] | None, kind: str, *parameters: str) -> dict[int, Hook]:
    """Check the caller's hooks, and key them by number. Ids from the settings are text."""
    if not isinstance(hooks or {}, Mapping):
        raise TypeError(f"{kind}s must be a mapping of ids to functions")
    found = {}
    for key, hook in (hooks or {}).items():
        number = int(key) if isinstance(key, str) and key.strip().isdecimal() else key
        if not is_integer(number) or number < FIRST_HOOK:
            raise ValueError(f"the id of a {kind} is a number from {FIRST_HOOK} up, not {key!r}")
        if number in found:
            raise ValueError(f"{kind} {number} is given twice")
        if not callable(hook) or inspect.iscoroutinefunction(hook) or not _takes(hook, parameters):
            raise TypeError(
                f"{kind} {number} must be a plain function of ({', '.join(parameters)})"
            )
        found[number] = hook
    return found


def wants_variables(hook: Hook) -> bool:
    signature = _signature(hook)
    return signature is not None and "variables" in signature.parameters


def _takes(hook: Hook, parameters: tuple[str, ...]) -> bool:
    # Only a URL function has two parameters, and may ask for the variables as a third.
    extra = {"variables": None} if len(parameters) == 2 and wants_variables(hook) else {}
    try:
        signature = _signature(hook)
        if signature:
            signature.bind(*parameters, **extra)
    except TypeError:
        return False
    return True


def _signature(hook: Hook) -> inspect.Signature | None:
    try:
        return inspect.signature(hook)
    except ValueError:
        return None
