"""The JavaScript that goes into pages."""

from functools import cache
from importlib import resources

KIT = "__scrapekit__"


@cache
def script(name: str) -> str:
    """Return a file of js/, which holds one function expression."""
    return resources.files(__package__).joinpath("js", f"{name}.js").read_text("utf-8")


def runtime(*parts: str) -> str:
    """What every new document runs: `kit.js`, and then the named files that add to it."""
    jquery = resources.files("xstatic.pkg.jquery").joinpath("data", "jquery.min.js")
    # Left uncalled, jQuery costs a page next to nothing. The parameters hide a page's own loaders.
    factory = f"function (window, module, define) {{{jquery.read_text('utf-8')}\n}}"
    added = "".join(f"({script(part)})({KIT});\n" for part in parts)
    return f"({script('kit')})({KIT!r}, {factory});\n{added}"
