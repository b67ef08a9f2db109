"""Builds this project's egg for scrapyd. The wheel is built from pyproject.toml."""

from setuptools import Distribution, find_packages, setup


class Egg(Distribution):
    def parse_config_files(self, *args: object, **kwargs: object) -> None:
        """Skip pyproject.toml, whose metadata would replace the entry point below."""


setup(
    distclass=Egg,
    name="project",
    packages=find_packages(include=["scrapekit_suite*", "spiders*", "pipelines*", "middlewares*"]),
    py_modules=["settings"],
    package_data={"spiders": ["definitions/**/*"], "": ["*.js", "js/*.js"]},
    entry_points={"scrapy": ["settings = settings"]},
)
