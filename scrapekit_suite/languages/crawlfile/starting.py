"""Compiles the entries of `start`."""

from collections.abc import Sequence
from dataclasses import replace

from scrapekit_suite.core.starts import MAX_URL_FILE_BYTES, Starts
from scrapekit_suite.core.visit import SITEMAP_STEP
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.extending import named_file, read_named
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.requests import RequestTemplate


def compile_starts(entries: Sequence[schema.Start], place: Place) -> Starts | None:
    parts: list[Starts] = []
    for entry in entries:
        with place.problems.catch(
            entry.position, "write a URL, {url: ...}, {file: ...} or {sitemap: ...}"
        ):
            parts += filter(None, [_entry(entry, place)])
    return Starts.join(parts) if parts else None


def _entry(entry: schema.Start, place: Place) -> Starts | None:
    if (entry.allow or entry.deny) and not entry.sitemap:
        message = "'allow' and 'deny' choose among the pages of a sitemap"
        place.problems.add(entry.position, message, "add 'sitemap', or move them under 'follow'")
    if entry.file and entry.url and not entry.sitemap:
        from scrapekit_suite.languages.crawlfile.start_rows import compile_rows

        return compile_rows(entry, entry.file, entry.url, place)
    given = list(filter(None, (entry.short, entry.url, entry.sitemap, entry.file)))
    sends_more = entry.method or entry.headers or entry.form or entry.body
    if len(given) > 1 or (sends_more and (entry.file or not given)):
        raise ValueError("a start entry must be one URL, request, file or sitemap")
    if not given:
        return None
    (written,) = given
    if entry.file:
        return Starts.from_list(
            read_named(named_file(written), written.position, MAX_URL_FILE_BYTES)
        )
    request = RequestTemplate.compile(entry, written, place).visit(place.build.args)
    if request is None:  # an argument or a variable is missing, and that is already reported
        return None
    if entry.sitemap:
        request = request._replace(step=SITEMAP_STEP, values=_choice_of(entry, place))
    starts = Starts.from_pattern(request.url, written.position)
    return replace(
        starts, visits=lambda: (request._replace(url=start.url) for start in starts.visits())
    )


def _choice_of(entry: schema.Start, place: Place) -> dict[str, list[str]]:
    return {
        key: [compile_regex(written, place.problems).pattern for written in patterns]
        for key, patterns in (("allow", entry.allow), ("deny", entry.deny))
        if patterns
    }
