"""How scrapyd is asked for a definition of the project around the current folder."""

from pathlib import Path

from scrapy.spiderloader import get_spider_loader
from scrapy.utils.project import get_project_settings

from scrapekit_suite._scrapy import get_config
from scrapekit_suite.core.source import split_member
from scrapekit_suite.deploy.egg import DeployError
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SpiderLoader


def schedule_fields(name: str, project: str | None) -> dict[str, str]:
    """Return the fields for schedule.json. `name` is a bundled definition, or the path of one."""
    settings = get_project_settings()
    bundle = Project(settings).bundle
    given, member = split_member(name)
    file = Path(str(given))
    found = (file.resolve() if file.is_file() else bundle.definition(str(given))) or file
    bundled = {file.resolve(): path for path, file in bundle.files.items()}
    path = bundled.get(found.resolve(), "")
    if path not in bundle.definitions:
        hint = "move it into the package that SCRAPEKIT_DEFINITIONS names, and deploy"
        raise DeployError(f"{name} is not bundled, so the server does not have it: {hint}")
    project = project or get_config().get("deploy", "project", fallback=None)
    if not project:
        raise DeployError("no project is named: pass --project, or set it in scrapy.cfg")
    suffix = f"#{member}" if member else ""
    loader = get_spider_loader(settings)
    for spider, file in loader.sites.items() if isinstance(loader, SpiderLoader) else ():
        if file == Path(f"{bundle.files[path]}{suffix}"):
            return {"project": project, "spider": spider}
    return {"project": project, "spider": "suite", "definition": path + suffix}
