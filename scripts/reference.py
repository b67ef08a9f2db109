"""Write the manual's lists of keys, settings, commands and components from the code.

Each list stands between two comments in a page under docs/reference. What the code does not say,
such as an example of a key, is in the folder reference_text. A test fails when a page is behind.
"""

import inspect
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from scrapy.utils.misc import load_object

from scrapekit_suite.addon import COMPONENTS
from scrapekit_suite.cli import main as scrapekit
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.settings import SETTINGS

TEXT = Path(__file__).resolve().with_name("reference_text")
PAGES = TEXT.parent.parent / "docs" / "reference"
GENERATED = re.compile(
    r"(<!-- begin (\w+): scripts/reference\.py writes this -->\n).*?(<!-- end -->)", re.DOTALL
)


def read_text(name: str) -> dict[str, Any]:
    return tomllib.loads((TEXT / f"{name}.toml").read_text("utf-8"))


def require_same(name: str, in_code: Collection[str], in_text: Collection[str]) -> None:
    """Stop, and say what to add or remove, unless the text covers just what the code has."""
    missing, stale = set(in_code) - set(in_text), set(in_text) - set(in_code)
    if missing or stale:
        sys.exit(f"{TEXT / name}.toml: add {sorted(missing)} and remove {sorted(stale)}")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in escaped)


def own_keys(kind: type) -> dict[str, str]:
    """Return the sentence of each key that this class declares, and not only inherits."""
    declared = inspect.get_annotations(kind).keys() - {"short"}
    keys = schema.keys_of(kind).items()
    return {name: key.about for name, key in keys if key.attribute in declared}


def keys() -> Iterator[str]:
    sections = read_text("keys")
    classes = {
        name: kind
        for name, kind in inspect.getmembers(schema, inspect.isclass)
        if issubclass(kind, schema.Keys) and own_keys(kind)
    }
    in_code = [f"{name}.{key}" for name, kind in classes.items() for key in own_keys(kind)]
    in_text = [f"{name}.{key}" for name, part in sections.items() for key in part["examples"]]
    require_same("keys", in_code, in_text)
    for name, section in sections.items():
        sentences = own_keys(classes[name])
        yield f"## {section['title']}"
        yield section["about"].strip()
        examples = section["examples"].items()
        rows = [(f"`{key}`", sentences[key], f"`{example}`") for key, example in examples]
        yield table(("Key", "Meaning", "Example"), rows)


def shown_default(name: str) -> str:
    default = SETTINGS[name].default
    if default is None or default == ():
        return ""
    return f"`{default:g}`" if isinstance(default, float) else f"`{default}`"


def settings() -> Iterator[str]:
    groups = read_text("settings")
    require_same("settings", SETTINGS, [name for group in groups.values() for name in group])
    for title, group in groups.items():
        yield f"### {title}"
        rows = [(f"`{name}`", shown_default(name), meaning) for name, meaning in group.items()]
        yield table(("Setting", "Default", "Meaning"), rows)


def describe_command(command: click.Command, context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}"
    usage = " ".join((context.command_path, *command.collect_usage_pieces(context)))
    yield f"```text\n{usage}\n```"
    yield inspect.cleandoc(command.help or "")
    options = [option for option in command.params if isinstance(option, click.Option)]
    records = filter(None, (option.get_help_record(context) for option in options))
    # Click adds a range of numbers in its own notation.
    rows = [(f"`{names}`", re.sub(r"\s+\[\S*x[<>]\S+\]$", "", words)) for names, words in records]
    if rows:
        yield table(("Option", "Meaning"), rows)
    if command.epilog:
        yield f"```sh\n{command.epilog.removeprefix('Example: ')}\n```"
    yield from describe_subcommands(command, context)


def describe_subcommands(group: click.Command, context: click.Context) -> Iterator[str]:
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        yield from describe_command(command, click.Context(command, context, info_name=name))


def commands() -> Iterator[str]:
    return describe_subcommands(scrapekit, click.Context(scrapekit, info_name="scrapekit"))


def components() -> Iterator[str]:
    paths = [use.path for uses in COMPONENTS.values() for use in uses]
    conditions = read_text("components")
    require_same("components", [path.rpartition(".")[2] for path in paths], conditions)
    in_module = Counter(path.rpartition(".")[0] for path in paths)
    for setting, uses in COMPONENTS.items():
        rows = []
        for use in uses:
            module, _, name = use.path.rpartition(".")
            kind = load_object(f"scrapekit_suite.{use.path}")
            # A module's docstring says what its component is for, unless it has several.
            described = kind if in_module[module] > 1 else inspect.getmodule(kind)
            purpose = " ".join((inspect.getdoc(described) or "").split("\n\n")[0].split())
            if use.replaces:
                purpose += f" It replaces Scrapy's `{use.replaces.rpartition('.')[2]}`."
            rows.append((str(use.priority), f"`{use.path}`", conditions[name], purpose))
        yield f"## {setting}"
        yield table(("Priority", "Component", "Used", "Purpose"), rows)


LISTS = {"keys": keys, "settings": settings, "commands": commands, "components": components}


def up_to_date(text: str) -> str:
    """Return a page with its lists as the code has them now."""

    def fill(found: re.Match[str]) -> str:
        begin, name, end = found.groups()
        return "\n".join((begin, "\n\n".join(LISTS[name]()), "", end))

    return GENERATED.sub(fill, text)


def main() -> None:
    for page in PAGES.glob("*.md"):
        page.write_text(up_to_date(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
