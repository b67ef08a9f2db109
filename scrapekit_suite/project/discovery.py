"""The settings of the Scrapy project around the current folder, if there is one."""

import os
import sys
from collections.abc import Mapping
from configparser import ConfigParser
from configparser import Error as ConfigError
from importlib import import_module
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, bad_setting
from scrapekit_suite.project.definitions import Project


def current_project(overrides: Mapping[str, Any]) -> Project:
    return Project({**project_values(), **overrides})


def project_values() -> dict[str, Any]:
    """Read the settings module as Scrapy does, without the half second of importing Scrapy."""
    module = os.environ.get("SCRAPY_SETTINGS_MODULE") or _module_in_config()
    add_current_folder()
    try:
        values = vars(import_module(module)) if module else {}
    except ModuleNotFoundError as error:
        message = f"the project's settings, {module}, cannot be imported: {error}"
        hint = "install what is missing, or correct scrapy.cfg or SCRAPY_SETTINGS_MODULE"
        raise bad_setting(message, hint) from None
    return {name: value for name, value in values.items() if name.isupper()}


def add_current_folder() -> None:
    """Let a setting name a module beside the definition, with no project around it."""
    _add_to_path(Path.cwd())


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _module_in_config() -> str | None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        config = ConfigParser()
        try:
            is_found = config.read(folder / "scrapy.cfg")
        except (ConfigError, UnicodeError) as error:
            message = f"Scrapy cannot read this file: {str(error).splitlines()[0]}"
            hint = "save it as UTF-8 with no byte-order mark, and begin it with [settings]"
            position = Position(str(folder / "scrapy.cfg"))
            raise DefinitionError(Problem(position, message, hint)) from None
        if is_found:
            _add_to_path(folder)
            return config.get(
                "settings", os.environ.get("SCRAPY_PROJECT", "default"), fallback=None
            )
    return None
