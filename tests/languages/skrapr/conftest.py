import json

import pytest

from scrapekit_suite import DefinitionError, load
from tests.support import as_options

ANY_HEALTH = {"SCRAPEKIT_MIN_ITEMS": 0, "SCRAPEKIT_MAX_ERRORS": "100%"}


def as_text(definition):
    return definition if isinstance(definition, str) else json.dumps(definition, indent=1)


@pytest.fixture
def loaded(write):
    """Load a definition, given as text or as data."""
    return lambda definition, **more: load(write("a.json", as_text(definition).encode()), **more)


@pytest.fixture
def problems(loaded):
    def of(definition, **more):
        with pytest.raises(DefinitionError) as caught:
            loaded(definition, **more)
        return caught.value.problems

    return of


@pytest.fixture
def drive(write, scrapekit):
    """Run a definition against a site, whose origin stands for {{BASE}}. Keywords are settings."""

    def run(site, definition, *arguments, env=None, **settings):
        write("a.json", as_text(definition).replace("{{BASE}}", site.url).encode())
        options = as_options(
            {**ANY_HEALTH, "SCRAPEKIT_PAUSE_SCALE": 0, "LOG_LEVEL": "WARNING", **settings}
        )
        done = scrapekit("run", "a.json", *arguments, *options, env=env)
        assert done.status == 0, done.log
        return done

    return run
