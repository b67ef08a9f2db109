"""The crawl behind `scrapekit run`: its options as settings, and its report."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
from scrapy.exceptions import UsageError
from scrapy.settings import Settings, default_settings

from scrapekit_suite._scrapy import feed_process_params_from_cli
from scrapekit_suite.core.report import report_lines
from scrapekit_suite.running.crawling import project_settings
from scrapekit_suite.running.shown import ShownCrawl

if TYPE_CHECKING:
    from scrapekit_suite.cli.preview import Preview


def crawl_settings(
    overrides: Mapping[str, str], append_to: Sequence[str], write_to: Sequence[str]
) -> Settings:
    checked = {name: _checked(name, text) for name, text in overrides.items()}
    settings = project_settings(checked)
    # Also with a database or a shared run: only a file takes the place of standard output.
    if not append_to and not write_to:
        append_to = ["-:jsonlines"]
    try:
        feeds = feed_process_params_from_cli(
            settings, list(append_to), overwrite_output=list(write_to)
        )
    except UsageError as error:
        raise click.UsageError(str(error)) from None
    if "stdout:" in feeds:
        feeds["stdout:"]["mode"] = "append"  # whatever the project's FEED_MODE
    settings.set("FEEDS", feeds, "cmdline")
    return settings


def _checked(name: str, text: str) -> str:
    """Scrapy would meet a mistyped value deep in its start-up, with a traceback."""
    default, probe = getattr(default_settings, name, None), Settings({name: text})
    try:
        if name == "LOG_LEVEL":
            return logging.getLevelName(logging.getLevelNamesMapping()[text.upper()])
        if isinstance(default, bool) or (name.endswith("_ENABLED") and default in (0, 1)):
            probe.getbool(name)
        elif isinstance(default, int | float):
            probe.getfloat(name)
        elif isinstance(default, dict):
            probe.getdict(name)
    except (ValueError, TypeError, KeyError):
        example = "{}" if isinstance(default, dict) else default
        raise click.UsageError(f"{name} cannot be {text!r}: write it like {example}") from None
    return text


def crawl(settings: Settings, args: Mapping[str, Any], preview: "Preview | None" = None) -> bool:
    """Run the crawl, show its report, and return whether it was healthy."""
    if preview:
        args = {"definition": preview.load(settings, args)}
    shown = ShownCrawl(settings)
    report = shown.run(args, preview.watch if preview else None)
    if not report:
        return False
    if preview:
        preview.show()
    if preview and preview.is_full:
        shown.show_report(preview.report_lines())
        return True
    shown.show_report(report_lines(report))
    return bool(report["healthy"])
