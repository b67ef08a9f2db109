"""A spider loader that also offers each bundled definition as a spider."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scrapy import Spider, spiderloader
from scrapy.settings import BaseSettings

from scrapekit_suite._scrapy import found_spiders
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.extensions.load_errors import begin_job, log_load_error
from scrapekit_suite.project import Project
from scrapekit_suite.project.bundle import Bundle
from scrapekit_suite.spiders.catalog import Site, by_name, sites_in
from scrapekit_suite.spiders.suite import SuiteSpider


class SpiderLoader(spiderloader.SpiderLoader):
    """Spiders that are written by hand come first, and running one reads no bundled file."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        self._project = Project(settings)
        self._classes = found_spiders(self)

    def load(self, spider_name: str) -> type[Spider]:
        if spider_name in self._classes:
            spider = super().load(spider_name)
            if issubclass(spider, SuiteSpider):
                begin_job(self._project.settings)
            return spider
        begin_job(self._project.settings)
        try:
            file = self._file_for(spider_name)
        except DefinitionError as error:
            log_load_error(error, self._project.settings)
            raise
        if file is None:
            return super().load(spider_name)
        return type("BundledSpider", (SuiteSpider,), {"name": spider_name, "definition": file})

    @cached_property
    def sites(self) -> dict[str, Path]:
        """The file of each spider that is not written by hand."""
        bundle = self._bundle
        files = {site: site.file_in(bundle) for site in sites_in(bundle)}
        named = by_name(files, self._classes)
        return {
            name: files[site]
            for name, site in named.items()
            if self._file_of(self._classes.get(site.name())) != files[site]
        }

    @cached_property
    def _bundle(self) -> Bundle:
        return self._project.bundle

    def _file_for(self, name: str) -> Path | None:
        # Nearly always the file names settle it, and then the other files need not be read.
        sites = map(Site, self._bundle.definitions)
        near = [site for site in sites if f"{name}.".startswith(f"{site.name()}.")]
        if len(near) == 1 and near[0].name() == name:
            return near[0].file_in(self._bundle)
        return self.sites.get(name)

    def _file_of(self, spider: type[Spider] | None) -> Path | None:
        """A subclass that is named after its definition takes the place of that one's spider."""
        if isinstance(name := getattr(spider, "definition", None), str):
            with suppress(DefinitionError):
                return self._bundle.definition(name)
        return None

    def list(self) -> list[str]:
        return [*super().list(), *self.sites]
