from scrapekit_suite.languages.scrapekit.rules import BUILT_IN_VERBS
from tests.support import ROOT


def test_the_manual_names_every_verb():
    text = (ROOT / "docs/reference/scrapekit.md").read_text()
    assert [verb.name for verb in BUILT_IN_VERBS.values() if f"`{verb.name}" not in text] == []
