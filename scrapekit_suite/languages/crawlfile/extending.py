"""`extends`: a crawl file laid over its base."""

from pathlib import Path

from scrapekit_suite.core.errors import DefinitionError, Position, UnreadableFileError
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.tree import Node, Pairs, Scalar
from scrapekit_suite.languages.common.yaml_file import read_yaml

MAX_BASES = 20
# Under these keys stand the user's own names, whose case matters.
_OWN_NAMES = frozenset({"args", "body", "fields", "filled", "form"})


def named_file(written: Scalar) -> str:
    """The path of a file that a crawl file names, relative to the file in which the name stands."""
    return Source(written.position.file, "").sibling(written.text.strip())


def parse_with_bases(source: Source, children: tuple[Path, ...] = ()) -> Node:
    """Read a crawl file, merged with its bases. `children` are the files that extend it."""
    node = read_yaml(source)
    pairs = node.pairs if isinstance(node, Pairs) else []
    written = next((value for key, value in pairs if key.text.lower() == "extends"), None)
    if not isinstance(written, Scalar) or not written.text.strip():
        return node
    chain = (*children, Path(source.name).resolve())
    path = named_file(written)
    if Path(path).resolve() in chain or len(chain) > MAX_BASES:
        message = f"'extends' goes round in a circle, or through more than {MAX_BASES} files"
        raise DefinitionError.at(written.position, message, "remove one 'extends'")
    return _merged(parse_with_bases(read_named(path, written.position), chain), node)


def read_named(path: str, named_at: Position, *limit: int) -> Source:
    """Read a file that a crawl file names. If it is not there, the error is in the naming line."""
    try:
        return Source.read(path, *limit)
    except DefinitionError as error:
        raise at_naming_line(error, path, named_at) from None


def at_naming_line(error: DefinitionError, path: str, named_at: Position) -> DefinitionError:
    """Move an error about a file that cannot be opened to the line that names the file."""
    if not isinstance(error, UnreadableFileError):
        return error
    message = f"cannot read {path}: {error.reason}"
    return DefinitionError.at(named_at, message, "paths are relative to the file they are in")


def _merged(base: Node, own: Node, under: str = "") -> Node:
    if not isinstance(base, Pairs) or not isinstance(own, Pairs):
        return own

    def name(key: Scalar) -> str:
        return key.text if under in _OWN_NAMES else key.text.lower()

    pairs = list(base.pairs)
    places = {name(key): index for index, (key, _) in enumerate(pairs)}
    for key, value in own.pairs:
        index = places.pop(name(key), None)
        if index is None:
            pairs.append((key, value))
        else:
            _, inherited = pairs[index]
            pairs[index] = key, _merged(inherited, value, _section(under, key))
    return Pairs(pairs, own.position)


def _section(under: str, key: Scalar) -> str:
    """The crawl file's key that the members of `key` stand under."""
    if under == "fields":  # `key` names a field, and may well be called "form"
        return ""
    return under if under == "body" else key.text.lower()
