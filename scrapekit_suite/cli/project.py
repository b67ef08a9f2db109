"""The settings of the Scrapy project around the current folder, if there is one."""

import os
import sys
from collections.abc import Mapping
from configparser import ConfigParser
from importlib import import_module
from pathlib import Path

from scrapekit_suite.options import Options


def project_options(overrides: Mapping[str, str]) -> Options:
    """Find the settings module as Scrapy does, without the half second of importing Scrapy."""
    module = os.environ.get("SCRAPY_SETTINGS_MODULE") or _module_in_config()
    add_current_folder()
    return Options({**(vars(import_module(module)) if module else {}), **overrides})


def add_current_folder() -> None:
    """Let a setting name a module beside the definition, with no project around it."""
    sys.path.append(str(Path.cwd()))


def _module_in_config() -> str | None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        config = ConfigParser()
        if config.read(folder / "scrapy.cfg"):
            sys.path.append(str(folder))
            return config.get(
                "settings", os.environ.get("SCRAPY_PROJECT", "default"), fallback=None
            )
    return None
