"""Reads the entries of a sitemap or a feed, whatever its URL or content type says it is."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator

from lxml import etree

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.urls import WEB_SCHEMES, is_chosen, resolve
from scrapekit_suite.core.visit import SITEMAP_STEP, START_STEP, Visit
from scrapekit_suite.core.xml import XML_BASE, with_ampersands_escaped

# The protocol allows 50 MB.
MAX_SITEMAP_BYTES = 256 * 2**20

_ROBOTS_LINE = re.compile(rb"^[ \t]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_STEPS = {"url": START_STEP, "sitemap": SITEMAP_STEP}
_FEED_ENTRIES = ("item", "entry")
_ROOTS = ("urlset", "sitemapindex", "rss", "RDF", "feed")


def sitemap_entries(body: bytes, url: str) -> Iterator[Visit]:
    """Pages, and further sitemaps. Raises `ExtractionError` where it cannot go on."""
    body = _unpacked(body, url).removeprefix(b"\xef\xbb\xbf").lstrip()
    for entry in _xml_entries(body, url) if body[:1] == b"<" else _text_entries(body, url):
        written = entry.url.strip()
        link = resolve(url, written)
        if written and link and link.startswith(WEB_SCHEMES):
            yield Visit(link.partition("#")[0], entry.step, stamp=entry.stamp)


def chosen_entries(entries: Iterator[Visit], sitemap: Visit) -> Iterator[Visit]:
    """Keep the pages that the regexes `allow` and `deny`, in the sitemap's values, let through."""
    allow, deny = (list(map(re.compile, sitemap.values.get(key, ()))) for key in ("allow", "deny"))
    for entry in entries:
        if entry.step == SITEMAP_STEP:
            yield entry._replace(values=sitemap.values)
        elif is_chosen(entry.url, allow, deny):
            yield entry


def _unpacked(body: bytes, url: str) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_SITEMAP_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise ExtractionError("the sitemap's gzip is cut or broken", url) from None
    if len(body) > MAX_SITEMAP_BYTES:
        raise ExtractionError(f"the sitemap is larger than {MAX_SITEMAP_BYTES // 2**20} MiB", url)
    return body


def _text_entries(body: bytes, url: str) -> list[Visit]:
    if named := _ROBOTS_LINE.findall(body):
        return [Visit(link.decode(errors="replace"), SITEMAP_STEP) for link in named]
    lines = body.decode(errors="replace").split()
    if lines and all(line.startswith(WEB_SCHEMES) for line in lines):
        return list(map(Visit, lines))
    raise ExtractionError("not a sitemap, nor a robots.txt that names one", url)


def _xml_entries(body: bytes, url: str) -> Iterator[Visit]:
    source = io.BytesIO(with_ampersands_escaped(body.decode("latin-1")).encode("latin-1"))
    tags = [f"{{*}}{name}" for name in (*_STEPS, *_FEED_ENTRIES)]
    entries = etree.iterparse(source, tag=tags, resolve_entities=False)
    try:
        for _, entry in entries:
            name = etree.QName(entry).localname
            if name in _FEED_ENTRIES:
                yield Visit(_feed_link(entry, url))
            elif (location := entry.findtext("{*}loc")) is not None:
                modified = entry.findtext("{*}lastmod", "").strip()
                yield Visit(location, _STEPS[name], stamp=modified)
            if (parent := entry.getparent()) is not None:
                parent.remove(entry)
    except etree.XMLSyntaxError:
        raise ExtractionError("not a sitemap, or one that is cut or broken", url) from None
    if entries.root is None or etree.QName(entries.root).localname not in _ROOTS:
        raise ExtractionError("not a sitemap", url)


def _feed_link(entry: etree._Element, url: str) -> str:
    """The page of an RSS item or an Atom entry, and not its comments, media or related pages."""
    namespace = etree.QName(entry).namespace or ""
    for link in entry.iterfind(f"{{{namespace}}}link"):
        written = (link.get("href") or link.text or "").strip()
        if written and link.get("rel", "alternate") == "alternate":
            for element in reversed([link, *link.iterancestors()]):
                url = resolve(url, element.get(XML_BASE, "")) or url
            return resolve(url, written) or ""
    guid = entry.find("guid")
    if guid is None or guid.get("isPermaLink") == "false":
        return ""
    permalink = (guid.text or "").strip()
    return permalink if permalink.startswith(WEB_SCHEMES) else ""
