"""The keys of a crawl file. `reader` checks a file against these, and `json_schema` describes them.

A `list` also takes one value on its own. A class with a `short` field also takes plain text.
"""

# ruff: noqa: RUF009 (`about` is dataclasses.field with a description)

from dataclasses import dataclass, field, fields
from functools import cache
from types import NoneType
from typing import Any, ClassVar, Literal, NamedTuple, NewType, get_args, get_type_hints

from scrapekit_suite.core.errors import Position
from scrapekit_suite.languages.common.tree import Node, Scalar

# Text that must not be blank, as it was written.
Text = NewType("Text", Scalar)
# Any scalar, null included.
Constant = NewType("Constant", Scalar)
Share = NewType("Share", float)


@dataclass(frozen=True, slots=True)
class Data:
    """Any value, nested or not."""

    node: Node


def about(words: str, empty: Any = None) -> Any:
    """A key, with the words that an editor shows for it. `empty` makes its default, if not None."""
    return field(default_factory=empty or type(None), metadata={"about": words})


# Nothing compares or prints these classes, and each generated method would cost start-up time.
@dataclass(kw_only=True, eq=False, repr=False)
class Keys:
    upper_case: ClassVar[bool] = False
    position: Position


@dataclass(kw_only=True, eq=False, repr=False)
class Selector(Keys):
    short: Text | None = about("CSS, XPath, or JMESPath on JSON.")
    from_: Literal["page", "article"] | None = about("Start from the page, or its main content.")
    jsonld: Text | None = about("The page's JSON-LD objects of this @type.")
    microdata: Text | None = about("The page's microdata objects of this type.")
    table: "Selector | None" = about("The data rows of the first table that this matches.")
    column: Text | None = about("In a table row: the cell under this header.")
    header: Text | None = about("A header of the response.")
    value: Constant | None = about("A constant, or a text with ${placeholders}.")
    try_: "list[Selector]" = about("The first of these that finds a value.", list)
    scrapekit: Text | None = about("A ScrapeKit script, whose variables are the match.")
    data_def: Text | None = about("A data_def, whose records are the matches.")
    zscrape: Text | None = about("A ZScrape parser, whose result is the match.")
    skrapr: Text | None = about("A Skrapr definition, whose records are the matches.")
    cspider: Text | None = about("A CSpider program, whose records are the matches.")
    css: Text | None = about("CSS, with ::text and ::attr(name).")
    xpath: Text | None = about("An XPath 1.0 expression, for HTML and XML.")
    json: Text | None = about("A JMESPath expression, for JSON.")
    re: Text | None = about("A Python regex. Each hit, or its first group, is a match.")


Type = Literal[
    "text", "raw", "html", "markdown", "url", "number", "integer", "date", "datetime", "exists"
]


@dataclass(kw_only=True, eq=False, repr=False)
class Field(Selector):
    each: Selector | None = about("Makes a list: the rest of the field is read in each match.")
    by: Selector | None = about("With each: makes an object, keyed by this text in each match.")
    fields: "dict[str, Field]" = about("Makes a nested record.", dict)
    type: Type | None = about("How the match is read, such as number, date or url.")
    locale: Text | None = about("Settles numbers and dates, such as de or en-GB.")
    format: Text | None = about("A strptime pattern, or unix.")
    expr: Text | None = about("A Python expression for the value. What was read is `value`.")
    hidden: bool = about("Keep this for other fields, and out of the item.", bool)
    default: Data | None = about("Used when the value is missing.")
    optional: bool = about("The run is healthy even if this matches nowhere.", bool)
    required: bool = about("Drop the record if this is missing.", bool)


@dataclass(kw_only=True, eq=False, repr=False)
class Follow(Selector):
    allow: list[Text] = about("Follow only URLs in which one of these regexes is found.", list)
    deny: list[Text] = about("Never follow URLs in which one of these regexes is found.", list)


@dataclass(kw_only=True, eq=False, repr=False)
class Next(Selector):
    param: Text | None = about("The parameter to set to the value found, or to raise by step.")
    last: Selector | None = about("With a counter: the last page's number, or a link to it.")
    step: int | None = about("How much param grows from page to page.")
    max: int | None = about("The most pages, the first included.")
    while_: Selector | None = about("Go on only while this is there and not false.")
    click: Text | None = about("CSS for a button that brings more rows, in the browser.")
    scroll: Text | None = about("True to scroll the page for more rows, or CSS for a pane.")


@dataclass(kw_only=True, eq=False, repr=False)
class RequestKeys(Keys):
    url: Text | None = about("The URL to request.")
    method: Text | None = about("GET, or POST if there is a form or a body.")
    headers: dict[str, Text] = about("Headers for this request.", dict)
    form: dict[str, Constant] = about("Values to send form-encoded.", dict)
    body: Data | None = about("A text to send, or a mapping to send as JSON.")


@dataclass(kw_only=True, eq=False, repr=False)
class Start(RequestKeys):
    short: Text | None = about("A URL, which may hold ranges such as {1..50}.")
    file: Text | None = about("A list of URLs or, beside url, a CSV or XLSX file of values for it.")
    sitemap: Text | None = about("A sitemap, an index of them, or a robots.txt that names them.")
    allow: list[Text] = about("Only a sitemap's pages in which one of these is found.", list)
    deny: list[Text] = about("None of a sitemap's pages in which one of these is found.", list)


@dataclass(kw_only=True, eq=False, repr=False)
class Action(Keys):
    click: Text | None = about("CSS for an element to click.")
    fill: Text | None = about("CSS for a field to fill.")
    select: Text | None = about("CSS for a select element.")
    wait: Text | None = about("CSS for an element to wait for.")
    with_: Constant | None = about("The text to fill in, or the option's label or value.")
    optional: bool = about("Go on if the element is not there.", bool)


@dataclass(kw_only=True, eq=False, repr=False)
class Render(Keys):
    short: bool | None = about("Whether to load the page in a browser.")
    do: list[Action] = about("What to click, fill, select and wait for first, in order.", list)
    wait: Text | None = about("CSS for an element to wait for.")
    capture: Text | None = about("A regex. JSON from such URLs is read in place of the markup.")
    timeout: float | None = about("Seconds for the load, and for each wait.")


@dataclass(kw_only=True, eq=False, repr=False)
class Reads(Keys):
    name: Text | None = about("The kind of these items, for reports and pipelines.")
    render: Render | None = about("Load the page in a browser first.")
    each: Selector | None = about("Each match is a row, and gives one record.")
    fields: dict[str, Field] = about("Names, and how to read their values.", dict)
    optional: bool = about("The run is healthy even if its each or link matches nowhere.", bool)
    where: Text | None = about("A Python expression. Only records for which it is true are kept.")
    detail: "Detail | None" = about("Finish each record on another page.")
    next: Next | None = about("The next page of the same list.")


@dataclass(kw_only=True, eq=False, repr=False)
class Detail(Reads, RequestKeys):
    link: Selector | None = about("The link to the page, read in the row.")
    into: Text | None = about("The field that gets the records of all its pages, as a list.")


@dataclass(kw_only=True, eq=False, repr=False)
class Rule(Reads):
    match: Text | None = about("The rule reads pages in whose URL this regex is found.")
    follow: list[Follow] = about("Links to add to the crawl.", list)
    key: list[Text] = about("The fields that identify an item.", list)


@dataclass(kw_only=True, eq=False, repr=False)
class Login(RequestKeys):
    url: Text | None = about("The page with the form, or where to post for a token.")
    form: dict[str, Constant] = about("The values to fill in, or to post for a token.", dict)
    token: Selector | None = about("The token in the response. It is sent as a bearer token.")
    render: Render | None = about("Log in with the browser, by the steps in do.")
    check: Selector | None = about("What only the response to a successful login has.")


@dataclass(kw_only=True, eq=False, repr=False)
class Expect(Keys):
    min_items: int | None = about("Fewer items fail the run.")
    max_errors: Share | None = about("A larger share of errors fails the run.")
    max_drop: Share | None = about("A larger drop from earlier runs fails the run.")
    filled: dict[str, Share] = about("The least share of items that have each field.", dict)


@dataclass(kw_only=True, eq=False, repr=False)
class Settings(Keys):
    """Only plain values: many of Scrapy's settings name code or a file."""

    upper_case: ClassVar[bool] = True
    autothrottle_enabled: bool | None = about("Fit the pace to the site's latency.")
    autothrottle_max_delay: float | None = about("The longest delay that it sets, in seconds.")
    autothrottle_start_delay: float | None = about("The delay that it starts with, in seconds.")
    autothrottle_target_concurrency: float | None = about("Requests at once, on average.")
    concurrent_requests: int | None = about("Requests at once.")
    concurrent_requests_per_domain: int | None = about("Requests at once to one host.")
    cookies_enabled: bool | None = about("Keep cookies.")
    download_delay: float | None = about("Seconds between requests to one host.")
    download_delay_jitter: float | None = about("How much the delay varies, as a share of it.")
    download_maxsize: int | None = about("The most bytes of a response.")
    download_timeout: float | None = about("Seconds for a download.")
    download_warnsize: int | None = about("Warn of responses with more bytes.")
    redirect_max_times: int | None = about("The most redirects of a request.")
    retry_enabled: bool | None = about("Try failed requests again.")
    retry_http_codes: list[int] = about("The statuses to try again.", list)
    retry_times: int | None = about("Tries after the first.")
    robotstxt_obey: bool | None = about("Obey robots.txt.")
    robotstxt_user_agent: Text | None = about("The name to look for in robots.txt.")
    urllength_limit: int | None = about("The most characters of a URL.")
    user_agent: Text | None = about("The User-Agent header.")


@dataclass(kw_only=True, eq=False, repr=False)
class CrawlFile(Rule):
    start: list[Start] = about("Where the crawl begins.", list)
    pages: list[Rule] = about("Page rules. A page gets the first that matches.", list)
    hosts: list[Text] = about("More hosts in scope, such as *.example.com.", list)
    depth: int | None = about("The most follow links between a start URL and a page.")
    args: dict[str, Constant] = about(
        "Arguments and their defaults. Null makes one required.", dict
    )
    headers: dict[str, Text] = about("Headers for every request in scope.", dict)
    proxies: list[Text] = about("Proxies to take in turn, as URLs.", list)
    settings: Settings | None = about("Scrapy settings for this crawl.")
    encoding: Text | None = about("A charset that overrides what the site declares.")
    login: Login | None = about("How to log in, before anything else.")
    locale: Text | None = about("Settles numbers and dates, such as de or en-GB.")
    expect: Expect | None = about("What a healthy run looks like.")
    refresh: Text | None = about("How long unchanged pages are reused, such as 7d or 12h.")
    extends: Text | None = about("Another crawl file to use as the base.")


class Key(NamedTuple):
    attribute: str
    kind: Any
    about: str


@cache
def keys_of(kind: type[Keys]) -> dict[str, Key]:
    """A class's keys, by the name that users write."""
    hints, found = get_type_hints(kind), {}
    for key in fields(kind):
        if key.metadata:
            options = get_args(hints[key.name])
            name = key.name.upper() if kind.upper_case else key.name.rstrip("_")
            wanted = options[0] if NoneType in options else hints[key.name]
            found[name] = Key(key.name, wanted, key.metadata["about"])
    return found
