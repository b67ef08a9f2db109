"""Regular expressions in a crawl file."""

import re

from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar


def compile_regex(written: Scalar, problems: Problems) -> re.Pattern[str]:
    try:
        return re.compile(written.text)
    except (re.error, OverflowError, RecursionError) as error:
        hint = r"this is a Python regex: write .* for any text, and \ before a literal ( [ * + ?"
        problems.add(written.position, f"bad regex: {error}", hint)
        return re.compile("")  # never run: the load fails
