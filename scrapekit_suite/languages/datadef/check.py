"""The checks that no single stage can make. Run them when every stage has read its keywords."""

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.datadef.keywords import Keywords
from scrapekit_suite.languages.datadef.rows import BLOCK_KEYWORDS

_TOP = """data data-format values empty-values value-filters timezone encoding cookiejar
    autoclose-tags enclose-with-html-tag text_replace unquote_html str-list-splitter datetimestring
    time-splitter time-type date-splitter date-sequence month-names weekdays relative-weekdays url
    url-header accept-header url-data item-range-splitter date-range-splitter url-date-type
    url-date-format url-date-multiplier url-weekdays url-relative-weekdays""".split()
_DATA = ("init-path", "iter", "sort", *BLOCK_KEYWORDS)

# These mean something to tvgrabpyAPI, so they are no mistake.
_APPLICATION_TOP = (
    *("url-type", "url-channel-groups", "url-date-range", "default-item-count", "max days"),
    *("alt-url", "alt_useragent", "provides"),
)
_APPLICATION_DATA = ("today", "date-check", "total-item-count", "page-item-count")


def check_top_level(top: Keywords, data: Keywords) -> None:
    top.accept(*_APPLICATION_TOP)
    top.get("default-item-count", int)
    for name in _APPLICATION_DATA:
        data.get(name, list)
    top.finish((*_TOP, *_APPLICATION_TOP))
    data.finish((*_DATA, *_APPLICATION_DATA))
    if any(isinstance(data.data.get(name), list) for name in ("key-path", "iter")):
        return
    owner, wanted = (data, "key-path") if data.data else (top, "data")
    misspelt = next((n for n in owner.data if n != wanted and suggest(n, [wanted], "")), None)
    place = owner / (misspelt or wanted)
    message = "this data_def gives no rows: it needs 'data' with a 'key-path' or 'iter' list"
    hint = f"did you mean {wanted!r}?" if misspelt else "add a path to the node of each row"
    # A definition may be nothing but a request.
    is_request = "url" in top.data and not any(name in data.data for name in BLOCK_KEYWORDS)
    (place.warn if is_request else place.error)(message, hint)
