"""A program's options, checked and turned into a definition."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.model import Definition, RequestOptions, Saver
from scrapekit_suite.core.scope import host_pattern
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.cspider.processing import Processor, as_saved
from scrapekit_suite.languages.cspider.tools import with_scheme

_NO_TIMEOUT = 365 * 86_400
_SETTINGS = {
    "HTTPERROR_ALLOW_ALL": True,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "SCHEDULER_DISK_QUEUE": "scrapy.squeues.PickleFifoDiskQueue",
    "SCHEDULER_START_MEMORY_QUEUE": None,
    "SCHEDULER_START_DISK_QUEUE": None,
}
# Pages are kept until their items are saved. This much may wait before downloads do too.
_UNSAVED_BYTES = 256 * 2**20


@dataclass
class Program:
    """The options and callbacks of a CSpider program."""

    start_urls: str | Iterable[str] = field(default_factory=list)
    process: Callable[..., object] | None = None
    save: Callable[..., object] | None = None
    process_context: Any = None
    save_context: Any = None
    cookie: str | None = None
    user_agent: str | None = None
    proxy: str | None = None
    timeout: float | None = None  # in milliseconds; 0 means none
    logfile: str | os.PathLike[str] | None = None
    threads: int | None = None
    save_threads: int = 1
    hosts: str | Iterable[str] = ()

    def compile(self, name: str, place_of: Callable[[str], Position]) -> Definition:
        """Make the definition, or raise `DefinitionError`. `place_of` locates an option."""
        problems = Problems()

        def read(option: str, convert: Callable[[Any], Any], hint: str) -> Any:
            value = getattr(self, option)
            if value is None:
                return None
            try:
                return convert(value)
            except DefinitionError as error:
                problems.errors += error.problems
            except (TypeError, ValueError) as error:
                problems.add(place_of(option), f"{option}: {error}", hint)
            return None

        def starts(urls: Any) -> Starts | None:
            position = place_of("start_urls")
            parts = [Starts.from_pattern(with_scheme(url), position) for url in _texts(urls)]
            return Starts.join(parts) if parts else None

        signature = "write 'def process(spider, body, url):'"
        if self.process is None:
            problems.add(place_of("process"), "there is no process function", signature)
        start = read("start_urls", starts, "write a list such as ['example.com']")
        process = read("process", lambda call: _bind(call, 3, self.process_context), signature)
        save = read(
            "save", lambda call: _bind(call, 1, self.save_context), "write 'def save(data):'"
        )
        hosts = read("hosts", _hosts, "write example.com")
        cookies = read("cookie", _cookies, "write 'a=1; b=2'")
        proxy = read("proxy", lambda text: with_scheme(_text(text)), "write host:port")
        threads = read("threads", _count, "write 1 or more")
        save_threads = read("save_threads", _count, "write 1 or more")
        logfile = read("logfile", _log_path, "write a path in a folder that exists")
        given = {
            "USER_AGENT": read("user_agent", _text, "write text"),
            "DOWNLOAD_TIMEOUT": read("timeout", _seconds, "write milliseconds, or 0 for none"),
            "CONCURRENT_REQUESTS": threads,
            "CONCURRENT_REQUESTS_PER_DOMAIN": threads,
            "LOG_FILE": logfile,
            "RESPONSE_MAX_ACTIVE_SIZE": save and _UNSAVED_BYTES,
        }
        problems.raise_any()
        return Definition(
            name=name,
            steps={START_STEP: Processor(process, place_of("process"), logs=bool(logfile))},
            start=start,
            hosts=hosts or (),
            requests=RequestOptions(cookies=cookies or {}, proxy=proxy),
            settings=_SETTINGS | {key: value for key, value in given.items() if value is not None},
            saver=save and Saver(lambda item: save(as_saved(item)), save_threads or 1),
        )


def _bind(call: Callable[..., object], count: int, context: Any) -> Callable[..., object]:
    """Pass the context last, if there is one or the callback insists."""
    if inspect.iscoroutinefunction(call) or inspect.isgeneratorfunction(call):
        raise TypeError("it must be a plain function, without async or yield")
    if context is None and _takes(call, count):
        return call
    if not _takes(call, count + 1):
        wanted = count if context is None else f"{count + 1}, the last for its context"
        raise TypeError(f"it has the wrong number of parameters: it needs {wanted}")
    return lambda *given: call(*given, context)


def _takes(call: Callable[..., object], count: int) -> bool:
    try:
        signature = inspect.signature(call)
    except ValueError:  # some built-ins do not say
        return True
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError("it must be text")
    return value.strip()


def _texts(value: Any) -> list[str]:
    return [_text(text) for text in ([value] if isinstance(value, str) else value)]


def _hosts(value: Any) -> tuple[str, ...]:
    return tuple(map(host_pattern, _texts(value)))


def _cookies(value: Any) -> Mapping[str, str]:
    pairs = [pair.partition("=") for pair in _text(value).split(";") if pair.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ValueError("each cookie must be name=value")
    return {name.strip(): text.strip() for name, _, text in pairs}


def _count(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError(f"{value!r} is not a positive whole number")
    return value


def _seconds(value: Any) -> float:
    if type(value) not in (int, float) or not value >= 0:
        raise ValueError(f"{value!r} is not a number of milliseconds")
    return float(value) / 1000 or _NO_TIMEOUT


def _log_path(value: Any) -> str:
    if not Path(value).parent.is_dir():
        raise ValueError("its folder does not exist")
    return str(value)
