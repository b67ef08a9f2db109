"""The checkout's virtual environment, made with nothing but Python."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def call(*command: str | Path) -> None:
    """Run a command in the checkout, and stop at its failure."""
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def install_system(*packages: str) -> None:
    """Install the Debian packages that are missing."""
    missing = [package for package in packages if not _is_installed(package)]
    if not missing:
        return
    as_root = ["env"] if os.geteuid() == 0 else ["sudo", "env"]
    apt = [*as_root, "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    call(*apt, "update")
    # Slim images leave manuals out, and the tests crawl one.
    keep_manuals = "-oDpkg::Options::=--path-include=/usr/share/doc/*"
    call(*apt, "install", "-y", "--no-install-recommends", keep_manuals, *missing)


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    try:
        return subprocess.run(query, capture_output=True, text=True).stdout == "installed"
    except FileNotFoundError:
        sys.exit(f"This needs Debian's package {package}: run it on Debian, or in its container.")


def install(*requirements: str) -> None:
    """Install into .venv, at the versions in constraints.txt."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("scrapekit_suite needs Python 3.11 or later.")
    print("Installing into .venv ...", file=sys.stderr, flush=True)
    if not any(BIN.glob("uv*")):
        _install_uv()
    pinned = ["--constraints", "constraints.txt"]
    call(BIN / "uv", "pip", "install", "--quiet", "--python", VENV, *pinned, *requirements)
    # An editable install gets no bytecode, and Python may not be allowed to write it later.
    call(BIN / "python", "-m", "compileall", "-q", "scrapekit_suite")


def _install_uv() -> None:
    try:
        import ensurepip  # noqa: F401
    except ImportError:  # Debian and Ubuntu ship this part of Python on its own
        install_system(f"python3.{sys.version_info.minor}-venv")
    call(sys.executable, "-m", "venv", VENV)
    call(BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
