"""Builds a project's egg in its own way, and checks what came of it."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from scrapekit_suite.deploy.egg import DeployError, build_egg, settings_module
from scrapekit_suite.project import Project

_SETUP_HINT = "remove setup.py, and run `scrapekit init .` for one that packs everything"


def pack(root: Path, folder: Path) -> Path:
    if not (root / "setup.py").is_file():
        return build_egg(root, folder)
    done = _python("setup.py", "bdist_egg", "-d", str(folder), cwd=root)
    egg = next(folder.glob("*.egg"), None)
    if done.returncode or not egg:
        raise DeployError(f"setup.py built no egg:\n{done.stdout.strip()}")
    return egg


def check(egg: Path, root: Path, project: Project) -> tuple[bool, str]:
    """Load the definitions from the egg alone. Return whether they do, and what was found."""
    package = project.settings.get("SCRAPEKIT_DEFINITIONS") or ""
    with ZipFile(egg) as archive:
        packed = set(archive.namelist())
    for path in project.bundle.files:
        name = f"{package.replace('.', '/')}/{path}"
        if name not in packed:
            raise DeployError(f"the egg lacks {name}: {_SETUP_HINT}")
    env = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(egg), os.environ.get("PYTHONPATH")])),
        "SCRAPY_SETTINGS_MODULE": settings_module(root) or "",
    }
    done = _python("-P", "-m", "scrapekit_suite.deploy.checking", cwd=egg.parent, env=env)
    return not done.returncode, done.stdout.replace(f"{egg}{os.sep}", "").strip()


def _python(
    *arguments: str, cwd: Path, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
