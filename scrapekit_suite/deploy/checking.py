"""Run with an egg on the path, this checks the definitions as the server will find them."""

import sys

from scrapy.utils.project import get_project_settings

from scrapekit_suite.core.errors import DefinitionError, MissingInput, Problem
from scrapekit_suite.core.flow import BrowserError
from scrapekit_suite.core.tally import counted
from scrapekit_suite.project import Project
from scrapekit_suite.spiders.catalog import sites_in


def main() -> int:
    project = Project(get_project_settings())
    try:
        bundle = project.bundle
    except DefinitionError as error:
        print(error)
        return 1
    sites, failures = sites_in(bundle), 0
    for site in sites:
        errors: list[Problem] = []
        try:
            warnings = list(project.load(site.file_in(bundle), {}).warnings)
        except BrowserError:
            print(f"{site.path}: not checked, since this machine lacks the `browser` extra")
            continue
        except DefinitionError as error:
            warnings = [problem for problem in error.problems if isinstance(problem, MissingInput)]
            errors = [problem for problem in error.problems if problem not in warnings]
        failures += bool(errors)
        for problem in warnings:
            print(problem.render("warning"))
        for problem in errors:
            print(problem.render())
    for path in sorted({*bundle.definitions} - {site.path for site in sites}):
        print(f"{path}: packed, but no spider: it is a part of another file, or no definition")
    print(f"{counted(len(sites), 'definition')} checked" + f", {failures} broken" * bool(failures))
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
