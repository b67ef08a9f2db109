"""The files of a new project."""

import keyword
import re
from collections.abc import Iterator
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from string import Template

from scrapekit_suite.deploy.egg import DeployError, settings_module
from scrapekit_suite.project.bundle import files_in


def package_for(root: Path) -> str:
    """Name the package: that of the project which is there, or else after the folder."""
    if (root / "scrapy.cfg").exists():
        package, _, _ = (settings_module(root) or "").partition(".")
        if not package or not (root / package).is_dir():
            hint = "see 'Your project' in the manual for the settings to add"
            raise DeployError(f"{root} has a project whose settings are in no package: {hint}")
        return package
    name = re.sub(r"[^a-z0-9]+", "_", root.resolve().name.lower()).strip("_")
    if not name[:1].isalpha():
        return f"project_{name}".rstrip("_")
    return f"{name}_project" if keyword.iskeyword(name) or _is_taken(name, root) else name


def write_project(root: Path, package: str) -> Iterator[tuple[Path, bool]]:
    """Give each file, and whether it was written. One that is there is left as it is."""
    for name, template in files_in(resources.files(__package__) / "template"):
        path = root / re.sub("^package/", f"{package}/", name).removesuffix(".txt")
        text = Template(template.read_text("utf-8")).substitute(package=package)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            yield path, False
        else:
            yield path, True


def _is_taken(name: str, root: Path) -> bool:
    """Whether an installed module of this name would be imported in the project's place."""
    found = find_spec(name)
    if found and found.origin:
        return not Path(found.origin).is_relative_to(root.resolve())
    return name in ("setup", "tests")
