"""Which bundled files are sites, and what each one's spider is called. No file is executed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scrapekit_suite.core.errors import (
    DefinitionError,
    SeveralDefinitionsError,
    UnknownDefinitionError,
)
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.common.tree import Items, Node, Pairs, Scalar
from scrapekit_suite.languages.loader import language_of
from scrapekit_suite.project.bundle import Bundle, stem_of

# What tells a CSpider program from the modules that it imports.
_PROGRAM = re.compile(r"^(?:start_urls|process|(?:async +)?def +process)\b|\bCSpider\(", re.M)
_OWN_START = re.compile(r"\bstart_urls\b")


class Site(NamedTuple):
    path: str
    member: str | None = None

    def file_in(self, bundle: Bundle) -> Path:
        file = bundle.files[self.path]
        return Path(f"{file}#{self.member}") if self.member else file

    def name(self, with_suffix: bool = False) -> str:
        """The spider's name, in a form that scrapyd can use as a folder and on a command line.

        >>> Site("uk/book shop.yaml").name(), Site("tv.json", "base").name(with_suffix=True)
        ('uk.book_shop', 'tv.json.base')
        """
        parts = [*(self.path if with_suffix else stem_of(self.path)).split("/"), self.member]
        return re.sub(r"^-|[^\w.-]", "_", ".".join(filter(None, parts)))


class _Outline(NamedTuple):
    is_definition: bool = True
    has_start: bool = True
    uses: tuple[Path, ...] = ()
    members: tuple[str, ...] = ()


def sites_in(bundle: Bundle) -> list[Site]:
    """All definitions but those that another one uses and that have no start of their own."""
    # A base such as `_shop.yaml` is no site, but it may be the one that names a part.
    yaml = [path for path in bundle.files if path.lower().endswith((".yaml", ".yml"))]
    outlines = {path: _outline(bundle, path) for path in {*bundle.definitions, *yaml}}
    used = {file for outline in outlines.values() for file in outline.uses}
    return [
        Site(path, member)
        for path in bundle.definitions
        if outlines[path].is_definition
        and (outlines[path].has_start or bundle.files[path] not in used)
        for member in outlines[path].members or [None]
    ]


def by_name(sites: Collection[Site], taken: Collection[str]) -> dict[str, Site]:
    """Name each site's spider. Where a name is taken or shared, the file's suffix is added."""
    wanted = Counter([*taken, *(site.name() for site in sites)])
    named: dict[str, Site] = {}
    for site in sorted(sites, key=lambda site: wanted[site.name()] > 1):
        name = site.name(with_suffix=wanted[site.name()] > 1)
        while name in named or name in taken:
            name += "_"
        named[name] = site
    return named


def _outline(bundle: Bundle, path: str) -> _Outline:
    if path.lower().endswith(bundle.more_suffixes):
        return _Outline()
    try:
        source = Source.read(bundle.files[path])
        match language_of(source):
            case "crawl":
                return _crawl_file(source)
            case "datadef":
                return _data_def(source)
            case "cspider":
                text = source.text
                return _Outline(bool(_PROGRAM.search(text)), bool(_OWN_START.search(text)))
            case language:
                return _Outline(has_start=language == "skrapr")
    except UnknownDefinitionError:
        return _Outline(is_definition=False)
    except Exception:
        # A broken definition stays listed, so that its jobs say what is wrong with it.
        return _Outline()


# Each language is imported when it is needed: Scrapy imports this module for every crawl.


def _data_def(source: Source) -> _Outline:
    from scrapekit_suite.languages.datadef.files import read_file

    # The schema of items that have a field `data` looks like a file of several data_defs.
    top = JsonFile(source).data.keys()
    if "properties" in top and top.isdisjoint(("data", "url")):
        return _Outline(is_definition=False)
    try:
        return _Outline(has_start="url" in read_file(source)[0].data)
    except SeveralDefinitionsError as error:
        return _Outline(members=error.members)


def _crawl_file(source: Source) -> _Outline:
    from scrapekit_suite.languages.common.yaml_file import read_yaml
    from scrapekit_suite.languages.crawlfile.extending import parse_with_bases

    own = whole = read_yaml(source)
    with suppress(DefinitionError):
        whole = parse_with_bases(source)
    keys = [key.text.lower() for key, _ in whole.pairs] if isinstance(whole, Pairs) else []
    return _Outline(has_start="start" in keys, uses=tuple(_files_named(own)))


def _files_named(node: Node) -> Iterator[Path]:
    from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES
    from scrapekit_suite.languages.crawlfile.extending import named_file

    if isinstance(node, Items):
        for item in node.items:
            yield from _files_named(item)
    elif isinstance(node, Pairs):
        for key, value in node.pairs:
            if isinstance(value, Scalar) and key.text.lower() in ("extends", *LANGUAGES):
                yield Path(named_file(value))
            yield from _files_named(value)
