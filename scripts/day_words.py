"""Gather each language's words for "yesterday", "now" and the like, which Babel leaves out.

It asks Node.js, whose `Intl` has them from CLDR. Run it after upgrading Babel.
"""

import json
import subprocess

from babel.localedata import locale_identifiers

from scrapekit_suite.languages.crawlfile.relative_dates import DAY_WORDS_FILE

# For each language: the days from two before today to two after it, and then "now".
SCRIPT = """
const words = {};
for (const name of Intl.RelativeTimeFormat.supportedLocalesOf(process.argv.slice(1))) {
  const format = new Intl.RelativeTimeFormat(name, {numeric: "auto"});
  const phrases = [-2, -1, 0, 1, 2].map(days => format.format(days, "day"));
  phrases.push(format.format(0, "second"));
  words[name] = phrases.map(phrase => /\\p{Nd}/u.test(phrase) ? "" : phrase).join("|");
}
console.log(JSON.stringify({source: `Unicode CLDR ${process.versions.cldr}`, words}));
"""


def main() -> None:
    languages = {name for name in locale_identifiers() if "_" not in name} - {"root"}
    command = ["node", "-e", SCRIPT, *sorted(languages), "zh-Hant", "sr-Latn"]
    content = json.loads(subprocess.check_output(command))
    content["source"] += " (Unicode License v3), by way of Node.js"
    # A language that lacks the words has English ones, which are always known.
    english = content["words"]["en"]
    content["words"] = {
        name: words for name, words in content["words"].items() if name == "en" or words != english
    }
    DAY_WORDS_FILE.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
