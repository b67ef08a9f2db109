"""Tells a downloaded file from a page that came in its place, such as a bot check or a login."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from scrapy.http import Response

# How much of a file shows what it is.
START_BYTES = 2048
PAGE_EXTENSIONS = frozenset({".html", ".htm", ".xhtml"})

_NEVER_TEXT = frozenset(
    ".pdf .png .jpg .jpeg .gif .webp .avif .tif .tiff .bmp .ico .heic .zip .gz .tgz .bz2 .xz .7z"
    " .rar .tar .docx .xlsx .pptx .odt .ods .odp .epub .mp3 .mp4 .m4a .wav .ogg .flac .webm .mov"
    " .avi .mkv .parquet .exe .msi .dmg .iso .apk .whl".split()
)
# These may start like HTML: some sites export a table as .xls. Then they do not call it HTML.
_NEVER_A_PAGE = frozenset(
    ".csv .tsv .txt .json .jsonl .geojson .xml .svg .kml .gpx .ics .rtf .xls .doc .ppt".split()
)
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s+|<!--.*?-->|<\?xml.*?\?>)*"
    rb"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|form|center"
    rb"|h[1-6]|div|span|table|p|a|b|br)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_NOT_TEXT = re.compile(rb"[\0-\x08\x0e-\x1a]|%PDF")


def looks_like_html(start: bytes) -> bool:
    # PHP may print a warning before a PDF, which readers pass over.
    return bool(_HTML.match(start)) and not _NOT_TEXT.search(start)


def impostor_for(url: str, response: Response) -> str | None:
    """What a response is, if it is plainly not the file that `url` names."""
    if response.headers.get("cf-mitigated") == b"challenge":
        return "a bot check in place of the file"
    extension = PurePosixPath(urlsplit(url).path).suffix.lower()
    start = response.body[:START_BYTES]
    content_type = (response.headers.get("Content-Type") or b"text/html").lower()
    is_called_html = b"html" in content_type
    may_be_html = extension not in _NEVER_TEXT and not (
        extension in _NEVER_A_PAGE and is_called_html
    )
    if not may_be_html and looks_like_html(start):
        return f"a web page in place of a {extension} file"
    is_called_text = is_called_html or b"json" in content_type or b"text/" in content_type
    if extension in _NEVER_TEXT and is_called_text and not _NOT_TEXT.search(start):
        return f"text in place of a {extension} file"
    return None
