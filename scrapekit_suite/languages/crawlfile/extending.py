"""`extends`: a crawl file laid over its base."""

from pathlib import Path

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.crawlfile import syntax
from scrapekit_suite.languages.crawlfile.syntax import Node, Pairs, Scalar

MAX_BASES = 20
# Under these keys stand the user's own names, whose case matters.
_OWN_NAMES = frozenset({"args", "body", "fields", "filled", "form"})


def named_file(written: Scalar) -> str:
    """The path of a file that a crawl file names, relative to the file in which the name stands."""
    return Source(written.position.file, "").sibling(written.text.strip())


def parse_with_bases(source: Source, children: tuple[Path, ...] = ()) -> Node:
    node = syntax.parse(source)
    pairs = node.pairs if isinstance(node, Pairs) else []
    written = next((value for key, value in pairs if key.text.lower() == "extends"), None)
    if not isinstance(written, Scalar) or not written.text.strip():
        return node
    chain = (*children, Path(source.name).resolve())
    path = named_file(written)
    if Path(path).resolve() in chain or len(chain) > MAX_BASES:
        message = f"'extends' goes round in a circle, or through more than {MAX_BASES} files"
        raise DefinitionError(Problem(written.position, message, "remove one 'extends'"))
    return _merged(parse_with_bases(read_named(path, written.position), chain), node)


def read_named(path: str, named_at: Position, *limit: int) -> Source:
    """If a file is not there, the fault is in the line that names it."""
    try:
        return Source.read(path, *limit)
    except DefinitionError as error:
        raise at_naming_line(error, path, named_at) from None


def at_naming_line(error: DefinitionError, path: str, named_at: Position) -> DefinitionError:
    problem = error.problems[0]
    if not problem.message.startswith("cannot read this file"):
        return error
    message = problem.message.replace("this file", path)
    return DefinitionError(Problem(named_at, message, "paths are relative to the file they are in"))


def _merged(base: Node, own: Node, under: str = "") -> Node:
    if not isinstance(base, Pairs) or not isinstance(own, Pairs):
        return own

    def name(key: Scalar) -> str:
        return key.text if under in _OWN_NAMES else key.text.lower()

    pairs = list(base.pairs)
    places = {name(key): index for index, (key, _) in enumerate(pairs)}
    for key, value in own.pairs:
        if (index := places.pop(name(key), None)) is None:
            pairs.append((key, value))
        else:
            inner = "" if under == "fields" else under if under == "body" else key.text.lower()
            pairs[index] = key, _merged(pairs[index][1], value, inner)
    return Pairs(pairs, own.position)
