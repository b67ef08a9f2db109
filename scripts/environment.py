"""The checkout's virtual environments. The main one is made with nothing but Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
# The newest Python, and its own virtual environment, for the quick tests.
NEWEST = "3.14"
NEWEST_HOME = VENV / "newest"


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
    _install_into(VENV, *requirements)
    # An editable install gets no bytecode, and Python may not be allowed to write it later.
    call(BIN / "python", "-m", "compileall", "-q", "scrapekit_suite")


def install_on_newest(*requirements: str) -> Path | None:
    """Install the newest Python from conda-forge, and the requirements on it. Call `install` first.

    Return its folder of programs, or None outside CI if there is no micromamba to install it with.
    """
    python, venv = NEWEST_HOME / f"python{NEWEST}", NEWEST_HOME / f"venv{NEWEST}"
    if not (python / "bin" / "python").exists():
        if not shutil.which("micromamba"):
            message = f"The tests on Python {NEWEST} need micromamba, which is not on PATH."
            if os.environ.get("CI"):
                sys.exit(message)
            print(message, "They are left out: install it to run them.", file=sys.stderr)
            return None
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(python)]
        call(*create, "--override-channels", "--channel", "conda-forge", f"python={NEWEST}")
    call(BIN / "uv", "venv", "--quiet", "--allow-existing", "--python", python / "bin/python", venv)
    _install_into(venv, *requirements)
    return venv / "bin"


def _install_into(venv: Path, *requirements: str) -> None:
    pinned = ["--constraints", "constraints.txt"]
    call(BIN / "uv", "pip", "install", "--quiet", "--python", venv, *pinned, *requirements)


def _install_uv() -> None:
    try:
        import ensurepip  # noqa: F401
    except ImportError:  # Debian and Ubuntu ship this part of Python on its own
        install_system(f"python3.{sys.version_info.minor}-venv")
    call(sys.executable, "-m", "venv", VENV)
    call(BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
