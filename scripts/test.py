"""Install what the tests need, then lint, check types and imports, and test.

Arguments go to pytest.
"""

import sys

from environment import BIN, call, install, install_system


def main() -> None:
    servers = "nginx-light", "postgresql-15", "redis-server"
    install_system("chromium", "curl", "git", "postgresql-doc-15", *servers)
    install("--editable", ".[all]", "--group", "dev")
    call(BIN / "ruff", "check")
    call(BIN / "ruff", "format", "--check")
    call(BIN / "mypy")
    call(BIN / "lint-imports")
    call(BIN / "pytest", "--numprocesses=auto", *sys.argv[1:])


if __name__ == "__main__":
    main()
