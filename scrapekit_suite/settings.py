"""Every setting that the suite reads: its type, its default, and whether it stores anything.

Nothing here imports Scrapy, so the commands that do not crawl can read settings too.
"""

import json
import math
import os
import pkgutil
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar, cast, get_args

from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.durations import duration
from scrapekit_suite.core.errors import DefinitionError, Problem, bad_setting
from scrapekit_suite.core.expect import share
from scrapekit_suite.core.flow import FlowSettings, Render
from scrapekit_suite.core.proxies import HINT as _PROXY_URLS
from scrapekit_suite.core.proxies import proxy_urls
from scrapekit_suite.core.setting_names import exported_in_vain, misspelt

_T = TypeVar("_T")
_Default = TypeVar("_Default")

# By name. Each setting below enters itself.
SETTINGS: dict[str, "Setting[Any, Any]"] = {}


@dataclass(frozen=True)
class Setting(Generic[_T, _Default]):
    """One setting, and how to read it from Scrapy's settings or from a plain mapping."""

    name: str
    convert: Callable[[Any], _T]
    # Completes the hint "set it to".
    wanted: str
    default: _Default
    # Whether it makes a run store something. A preview turns all such settings off.
    writes: bool = False
    # The value that does so, if leaving it out does not.
    off: str | None = None
    # Whether an environment variable of its name gives it, where the settings do not.
    from_environment: bool = False

    def __post_init__(self) -> None:
        SETTINGS[self.name] = self

    def is_set(self, settings: Mapping[str, Any]) -> bool:
        return self._given(settings) not in (None, "")

    def read(self, settings: Mapping[str, Any]) -> _T | _Default:
        """Return its value, or raise `DefinitionError` if that cannot be read."""
        if not self.is_set(settings):
            return self.default
        try:
            return self.convert(self._given(settings))
        except (ValueError, TypeError, ImportError, AttributeError) as error:
            raise bad_setting(f"{self.name}: {error}", f"set it to {self.wanted}") from None

    def _given(self, settings: Mapping[str, Any]) -> Any:
        value = settings.get(self.name)
        return os.environ.get(self.name) if self.from_environment and value in (None, "") else value


def _count(value: Any) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError(f"{value!r} is not a whole number")
    return int(value)


def _amount(value: Any) -> float:
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{value!r} is not a number from 0 up")
    return float(value)


def _above_zero(convert: Callable[[Any], _T]) -> Callable[[Any], _T]:
    def read(value: Any) -> _T:
        number = convert(value)
        if not number:
            raise ValueError("it cannot be 0")
        return number

    return read


def _switch(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("1", "true", "0", "false"):
        raise ValueError(f"{value!r} is neither true nor false")
    return word in ("1", "true")


def _text(value: Any) -> str:
    return str(value).strip()


def _share(value: Any) -> float:
    return share(str(value))


def _mapping_of(convert: Callable[[Any], _T]) -> Callable[[Any], dict[str, _T]]:
    def read(value: Any) -> dict[str, _T]:
        # On a command line, Scrapy takes a mapping as JSON.
        mapping = json.loads(value) if isinstance(value, str) else value
        return {name: convert(member) for name, member in mapping.items()}

    return read


def _names(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
    return tuple(dict.fromkeys(name.strip() for name in value if name.strip()))


def _imported(value: Any) -> Any:
    return pkgutil.resolve_name(value) if isinstance(value, str) else value


def _components(value: Any) -> dict[Any, int]:
    """Read a mapping of import paths to priorities, in which None leaves a component out."""
    priorities = _mapping_of(lambda priority: priority)(value)
    return {_imported(path): int(rank) for path, rank in priorities.items() if rank is not None}


def _folder_or_off(value: Any) -> Path | None:
    if str(value).lower() in ("off", "0", "false", "no", "none"):
        return None
    if str(value).lower() in ("on", "1", "true", "yes"):
        raise ValueError("it is on unless it is set")
    return Path(value).expanduser()


def _duration_or_off(value: Any) -> float | None:
    return None if str(value).lower() in ("off", "false", "no") else duration(str(value))


def _column(value: Any) -> str:
    if _text(value).lower() in ("0", "1", "true", "false"):
        raise ValueError("it is not a switch")
    return _text(value)


def _urls(value: Any) -> tuple[str, ...]:
    """Read Apprise's URLs, which may hold commas. No error shows one, since they are secrets."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = json.loads(value)
    elif isinstance(value, str):
        value = [] if value == "off" else re.split(r"[\s,]+(?=\w+://)", value.strip(" ,"))
    return tuple(dict.fromkeys(url.strip() for url in value if url.strip()))


def _package(value: Any) -> ModuleType:
    return value if isinstance(value, ModuleType) else import_module(value)


def _state_file(value: Any) -> Path:
    if str(value).lower() in ("0", "1", "true", "false"):
        raise ValueError("it is not a switch")
    return Path(value)


def _schema(value: Any) -> Mapping[str, Any] | str:
    return value if isinstance(value, Mapping) else str(os.fspath(value))


def _run_name(value: Any) -> str:
    name = _text(value)
    if not re.fullmatch(r"[^\s/{}]+", name):
        raise ValueError(f"{name!r} holds a space, a slash or a brace")
    return name


def _render(value: Any) -> Render:
    word = _text(value).lower()
    if word not in get_args(Render):
        raise ValueError(f"{value!r} is not a way of loading pages")
    return cast(Render, word)


_WHOLE = "a whole number"
_SECONDS = "a time in seconds"
_SWITCH = "True or False"
_FOLDER = "the path of a folder"
_FIELDS = "names of fields, such as a,b"
_IMPORTS = "a mapping of names to import paths"
_imports = _mapping_of(_imported)
_BROWSER_DEFAULTS = FlowSettings(browser=None)

# Health. Where the default is None, the definition's own `expect` holds.
MIN_ITEMS = Setting("SCRAPEKIT_MIN_ITEMS", _count, _WHOLE, None)
MAX_ERRORS = Setting("SCRAPEKIT_MAX_ERRORS", _share, "say 10%", None)
FILLED = Setting(
    "SCRAPEKIT_FILLED", _mapping_of(_share), 'a mapping such as {"price": "80%"}', None
)
MAX_DROP = Setting("SCRAPEKIT_MAX_DROP", _share, "say 25%", None)
HISTORY = Setting(
    "SCRAPEKIT_HISTORY", _folder_or_off, f"{_FOLDER}, or off", None, writes=True, off="off"
)
ACCEPT = Setting("SCRAPEKIT_ACCEPT", _switch, _SWITCH, False)
REPORT = Setting("SCRAPEKIT_REPORT", Path, "the path of a file", None, writes=True)
NOTIFY = Setting(
    "SCRAPEKIT_NOTIFY", _urls, "Apprise URLs", tuple[str, ...](), True, "off", from_environment=True
)
NOTIFY_CHANGES = Setting("SCRAPEKIT_NOTIFY_CHANGES", _switch, _SWITCH, False, from_environment=True)
OVERLAP = Setting("SCRAPEKIT_OVERLAP", _switch, _SWITCH, None, writes=True)

# Saving.
DATABASE_URL = Setting("SCRAPEKIT_DATABASE_URL", _text, "a database URL", None, writes=True)
DATABASE_TABLE = Setting("SCRAPEKIT_DATABASE_TABLE", str, "the name of a table", "items")
KEY = Setting("SCRAPEKIT_KEY", _names, _FIELDS, tuple[str, ...]())
SCHEMA = Setting("SCRAPEKIT_SCHEMA", _schema, "the path of a JSON Schema", None)
FILES = Setting("SCRAPEKIT_FILES", _names, _FIELDS, tuple[str, ...](), writes=True)
FILES_STORE = Setting("FILES_STORE", os.fspath, "a folder", None)
ONLY_CHANGED = Setting(
    "SCRAPEKIT_ONLY_CHANGED", _state_file, "the path of a file, such as seen.db", None, writes=True
)
CHANGES = Setting(
    "SCRAPEKIT_CHANGES", os.fspath, "the path of a file, such as changes.jsonl", None, writes=True
)
DATABASE_REMOVED = Setting(
    "SCRAPEKIT_DATABASE_REMOVED", _column, "a column, such as removed_at", None, writes=True
)
SINKS = Setting(
    "SCRAPEKIT_SINKS", _components, "a mapping of import paths to priorities", None, writes=True
)
CSV_GUARD = Setting("SCRAPEKIT_CSV_GUARD", _switch, _SWITCH, True)
ITEM_CLASS = Setting("SCRAPEKIT_ITEM_CLASS", _imported, "the import path of an item class", None)

# Jobs.
JOBDIR = Setting("JOBDIR", Path, _FOLDER, None, writes=True)
REDIS_URL = Setting("SCRAPEKIT_REDIS_URL", _text, "a Redis URL", None, writes=True)
RUN = Setting("SCRAPEKIT_RUN", _run_name, "a name such as 2027-01-31", None, writes=True)
RETRY_FAILED = Setting("SCRAPEKIT_RETRY_FAILED", _switch, _SWITCH, False)
LEASE = Setting("SCRAPEKIT_LEASE", _amount, _SECONDS, 15.0)
REDIS_WAIT = Setting("SCRAPEKIT_REDIS_WAIT", _amount, _SECONDS, 600.0)

# Downloading.
REFRESH = Setting("SCRAPEKIT_REFRESH", _duration_or_off, "a time such as 7d or 12h, or off", None)
MAX_CRAWL_DELAY = Setting("SCRAPEKIT_MAX_CRAWL_DELAY", _amount, _SECONDS, 60.0)
MAX_PAUSE = Setting("SCRAPEKIT_MAX_PAUSE", _amount, _SECONDS, 300.0)
GIVE_UP_AFTER = Setting("SCRAPEKIT_GIVE_UP_AFTER", _amount, _SECONDS, 900.0)
RETRY_DELAY = Setting("SCRAPEKIT_RETRY_DELAY", _amount, _SECONDS, 1.0, from_environment=True)
RETRY_ENABLED = Setting("RETRY_ENABLED", _switch, _SWITCH, True)
RETRY_TIMES = Setting("RETRY_TIMES", _count, _WHOLE, _BROWSER_DEFAULTS.attempts - 1)
ENCODING = Setting("SCRAPEKIT_ENCODING", charset_named, "a charset such as windows-1252", None)
READ_TIMEOUT = Setting("SCRAPEKIT_READ_TIMEOUT", _amount, _SECONDS, 30.0)
PROXIES = Setting("SCRAPEKIT_PROXIES", proxy_urls, _PROXY_URLS, tuple[str, ...]())
TUNING = Setting("SCRAPEKIT_TUNING", _switch, _SWITCH, True)

# Definitions and their languages.
DEFINITIONS = Setting("SCRAPEKIT_DEFINITIONS", _package, "the name of a package", None)
LANGUAGES = Setting("SCRAPEKIT_LANGUAGES", _imports, "a mapping of suffixes to import paths", None)
RULES = Setting("SCRAPEKIT_RULES", _imports, _IMPORTS, None)
CLASSES = Setting("SCRAPEKIT_CLASSES", _imports, _IMPORTS, None)
MAX_RULES = Setting("SCRAPEKIT_MAX_RULES", _count, _WHOLE, None)
MAX_DEPTH = Setting("SCRAPEKIT_MAX_DEPTH", _count, _WHOLE, None)
LINK_FUNCTIONS = Setting("SCRAPEKIT_LINK_FUNCTIONS", _imports, _IMPORTS, None)
URL_FUNCTIONS = Setting("SCRAPEKIT_URL_FUNCTIONS", _imports, _IMPORTS, None)
FUNCTIONS = Setting("SCRAPEKIT_FUNCTIONS", _imports, _IMPORTS, None)
TASKS = Setting("SCRAPEKIT_TASKS", _imports, _IMPORTS, None)

# The browser.
BROWSER = Setting("SCRAPEKIT_BROWSER", str, "the path of Chromium", None, from_environment=True)
TABS = Setting("SCRAPEKIT_TABS", _above_zero(_count), "1 or more", _BROWSER_DEFAULTS.tabs)
RENDER_MODE = Setting(
    "SCRAPEKIT_RENDER", _render, "exact, lean or static", _BROWSER_DEFAULTS.render
)
OUTPUT_FOLDER = Setting("SCRAPEKIT_OUTPUT_FOLDER", Path, _FOLDER, _BROWSER_DEFAULTS.output_folder)
PAUSE_SCALE = Setting(
    "SCRAPEKIT_PAUSE_SCALE", _amount, "a number such as 0.5", _BROWSER_DEFAULTS.pause_scale
)
OVERLAP_DELAYS = Setting(
    "SCRAPEKIT_OVERLAP_DELAYS", _switch, _SWITCH, _BROWSER_DEFAULTS.overlap_delays
)
SCRIPT_TIMEOUT = Setting(
    "SCRAPEKIT_SCRIPT_TIMEOUT", _above_zero(_amount), _SECONDS, _BROWSER_DEFAULTS.script_seconds
)

# The workbench.
WORKBENCH_TIMEOUT = Setting("SCRAPEKIT_WORKBENCH_TIMEOUT", _amount, _SECONDS, 15.0)


def refuse_misspelt(settings: Mapping[str, Any], only_if_close: bool = False) -> None:
    """Raise `DefinitionError` for names that look like the suite's, and would be ignored."""
    problems = list(misspelt(settings, SETTINGS, only_if_close))
    if problems:
        raise DefinitionError(*problems)


def ignored_variables(settings: Mapping[str, Any], used: Collection[str] = ()) -> list[Problem]:
    """Return a warning for each setting that is exported, and has no effect that way.

    `used` are the variables that a definition reads, and the settings that it gives.
    """
    read = [name for name, setting in SETTINGS.items() if setting.from_environment]
    unread = [name for name, value in os.environ.items() if value and name not in (*read, *used)]
    return list(exported_in_vain(unread, SETTINGS, read, {*settings, *used}))


def history_folder(settings: Mapping[str, Any]) -> Path | None:
    """Return where the history of runs is kept, or None if it is turned off."""
    if HISTORY.is_set(settings):
        return HISTORY.read(settings)
    from platformdirs import user_state_path

    return user_state_path("scrapekit", appauthor=False)


def flow_settings(settings: Mapping[str, Any]) -> FlowSettings:
    """Gather the settings that the browser works by."""
    retries = RETRY_TIMES.read(settings) if RETRY_ENABLED.read(settings) else 0
    return FlowSettings(
        tabs=TABS.read(settings),
        render=RENDER_MODE.read(settings),
        attempts=1 + retries,
        retry_delay=RETRY_DELAY.read(settings),
        output_folder=OUTPUT_FOLDER.read(settings),
        pause_scale=PAUSE_SCALE.read(settings),
        overlap_delays=OVERLAP_DELAYS.read(settings),
        script_seconds=SCRIPT_TIMEOUT.read(settings),
        browser=BROWSER.read(settings),
    )
