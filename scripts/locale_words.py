"""Gather the scale words and day periods of every language that Babel knows.

Run it after upgrading Babel.
"""

import json

import babel
from babel.localedata import locale_identifiers

from scrapekit_suite.languages.crawlfile.locales import WORDS_FILE, locale_named


def main() -> None:
    words: dict[str, set[str]] = {"before": set(), "after": set(), "day_periods": set()}
    for name in locale_identifiers():
        locale = locale_named(name)
        words["before"].update(map(str.lower, locale.scales[0]))
        words["after"].update(map(str.lower, locale.scales[1]))
        words["day_periods"].update(word.rstrip(".") for word in locale.day_periods)
    source = f"Unicode CLDR (Unicode License v3), by way of Babel {babel.__version__}"
    content = {"source": source} | {kind: "|".join(sorted(words[kind])) for kind in words}
    WORDS_FILE.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
