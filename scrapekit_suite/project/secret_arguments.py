"""Tells which of a run's arguments are secret."""

from collections.abc import Mapping
from typing import Any

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets.names import is_secret


def secret_arguments(definition: Definition, args: Mapping[str, Any]) -> dict[str, str]:
    """Return those that are secret by their own names, or by what the definition sends them as."""
    sent = {**login_form(definition), **definition.requests.headers}
    sent_secrets = [value for name, value in sent.items() if is_secret(name, value)]
    # Also without a scheme such as `Bearer`.
    sent_secrets += [value.split(" ")[-1] for value in sent_secrets]
    texts = {name: str(value) for name, value in args.items()}
    return {
        name: text for name, text in texts.items() if is_secret(name, text) or text in sent_secrets
    }


def login_form(definition: Definition) -> Mapping[str, str]:
    login = definition.login
    return getattr(definition.steps[login.step], "values", {}) if login else {}
