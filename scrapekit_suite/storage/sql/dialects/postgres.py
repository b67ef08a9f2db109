"""PostgreSQL, through psycopg."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

from scrapekit_suite.core.errors import install_hint
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.storage.cells import JsonText, Kind, cells_of, json_text, text_of
from scrapekit_suite.storage.sql.columns import NO_FIT, Column
from scrapekit_suite.storage.sql.dialect import (
    LOCK_SECONDS,
    DatabaseError,
    Description,
    Dialect,
    TableName,
)
from scrapekit_suite.storage.sql.names import name_for

try:
    import psycopg
except ImportError as error:
    raise DatabaseError(f"its driver is missing ({error}): {install_hint('postgres')}") from None

_URL = re.compile(
    r"[\w+]+://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?"
    r"(?:\[(?P<ipv6>[^/?]+)\]|(?P<host>[^/:?]*))(?::(?P<port>\d*))?"
    r"(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?"
)
# So that a server which vanishes without a word is noticed within a minute.
_OPTIONS = {
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "client_encoding": "utf8",
}
_LOCK_NUMBER = int.from_bytes(b"scrapekt")
# Only runs that are committing hold that lock, and a large one takes minutes.
_TURN_SECONDS = 1800
_TYPES: dict[Kind, str] = {
    "boolean": "boolean",
    "integer": "bigint",
    "float": "double precision",
    "decimal": "numeric",
    "date": "date",
    "datetime": "timestamp without time zone",
    "zoned": "timestamp with time zone",
    "text": "text",
    "json": "jsonb",
    "bytes": "bytea",
}
_KINDS: dict[str, Kind] = {sql_type: kind for kind, sql_type in _TYPES.items()}
_KINDS |= {"smallint": "integer", "integer": "integer", "real": "float", "json": "json"}
_BITS = {"smallint": 16, "integer": 32}
# The types of which we know every value that fits.
_WELL_KNOWN = re.compile("|".join([*_TYPES.values(), *_BITS, r"character( varying)?(\(\d+\))?"]))
_NOT_IN_JSONB = re.compile(r"\\\\|\\u(?:0000|d[89a-f])")

# An exact name comes first, and then what PostgreSQL makes of a name without quotes.
_TABLE = """
    SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE lower(relname) = lower($2) AND relkind IN ('r', 'p', 'v', 'm', 'f')
      AND coalesce(nspname = $1, pg_table_is_visible(pg_class.oid) AND nspname <> 'pg_catalog')
    ORDER BY relname = $2 DESC, relname = lower($2) DESC, relname LIMIT 1"""
_SCHEMA = """
    SELECT nspname FROM pg_namespace WHERE lower(nspname) = lower($1)
    ORDER BY nspname = $1 DESC, nspname = lower($1) DESC, nspname LIMIT 1"""
_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod),
        CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) END,
        attnotnull OR typnotnull, atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
        attgenerated <> '' OR NOT (attidentity <> '' OR relkind <> 'v'
            OR pg_column_is_updatable(attrelid, attnum, true)
            OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid)
            OR pg_relation_is_updatable(attrelid, true) = 0),
        attidentity = 'a'
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        JOIN pg_class ON pg_class.oid = attrelid
    WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_INDEXES = """
    SELECT relname, indimmediate,
        indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL,
        ARRAY(SELECT attname::text FROM pg_attribute
            WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]))
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = $1"""
_FORBIDDEN_SEQUENCES = """
    SELECT seqrelid::regclass::text FROM pg_attrdef
        JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
        JOIN pg_sequence ON seqrelid = refobjid
    WHERE adrelid = to_regclass($1) AND attname = ANY ($2)
        AND NOT has_sequence_privilege(seqrelid, 'USAGE, UPDATE')"""


@dataclass(kw_only=True)
class PostgresColumn(Column):
    """Values are sent as text, which the server reads as the column's type."""

    is_array: bool = False

    def stored(self, cell: Any) -> Any:
        if not self.is_array:
            return self._scalar(cell)
        members = json.loads(cell) if isinstance(cell, JsonText) else [cell]
        return self._array(members) if isinstance(members, list) else NO_FIT

    def _scalar(self, cell: Any) -> Any:
        if self.kind == "json":
            if not isinstance(cell, JsonText):
                cell = json_text(text_of(cell) if isinstance(cell, bytes) else cell)
            return _NOT_IN_JSONB.sub(_escaped, cell)
        value = super().stored(cell)
        if value is NO_FIT:
            return NO_FIT
        if isinstance(value, bytes):
            return f"\\x{value.hex()}"
        text = text_of(value).replace("\0", r"\u0000")
        return NO_FIT if self.kind == "text" and self.size and len(text) > self.size else text

    def _array(self, members: list[Any]) -> Any:
        texts = []
        for member, cell in zip(members, cells_of(dict(enumerate(members))).values(), strict=True):
            if cell is None:
                text = "NULL"
            elif isinstance(member, list) and self.kind != "json":
                text = self._array(member)
            else:
                text = self._scalar(cell)
                text = text if text is NO_FIT else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
            texts.append(text)
        return NO_FIT if NO_FIT in texts else "{" + ",".join(texts) + "}"


class Postgres(Dialect):
    driver_error = psycopg.Error
    insert_option = "OVERRIDING SYSTEM VALUE"

    def __init__(self, url: str) -> None:
        found = _URL.fullmatch(url)
        if not found:
            raise DatabaseError("this is not a database URL")
        if "@" in f"{found['host']}{found['dbname']}":
            raise DatabaseError("an @ in the password must be written %40")
        given = {**found.groupdict(), "host": found["ipv6"] or found["host"]}
        names = ("user", "password", "host", "port", "dbname")
        options = {name: unquote(given[name]) for name in names if given[name]}
        self._options: dict[str, Any] = _OPTIONS | options | dict(parse_qsl(found["query"] or ""))
        self.address = " ".join(self._options.get(name, "") for name in names[2:])

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **self._options)

    def masked(self, message: str) -> str:
        return Secrets({"password": self._options.get("password", "")}).mask(message)

    def begin(self, *, takes_turn: bool) -> None:
        # At a higher level, we would not see what the run before us in the queue has committed.
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED")
        if takes_turn:
            self.run(f"SET LOCAL lock_timeout = '{_TURN_SECONDS}s'")
            self.run(f"SELECT pg_advisory_xact_lock({_LOCK_NUMBER})")
        self.run(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")

    def placeholder(self, number: int) -> str:
        return f"${number}"

    def find(self, name: str) -> TableName:
        whole = name_for(name)
        if found := self.run(_TABLE, None, whole):
            return TableName(None, found[0][1])
        *schemas, table = (name_for(part.strip('"')) for part in name.split(".", 1))
        schema = None
        if schemas:
            found = self.run(_SCHEMA, schemas[0])
            if not found:
                return TableName(None, whole)
            schema = found[0][0]
        found = self.run(_TABLE, schema, table)
        return TableName(schema, found[0][1] if found else table)

    def describe(self, name: TableName) -> Description | None:
        found = self.run(
            "SELECT oid, relkind IN ('r', 'p'), pg_has_role(relowner, 'USAGE')"
            " FROM pg_class WHERE oid = to_regclass($1)",
            self.quote(name),
        )
        if not found:
            return None
        number, is_table, is_owner = found[0]
        description = Description({})
        for column_name, sql_type, base_type, *flags in self.run(_COLUMNS, number):
            column = description.columns[column_name] = _column_of(sql_type, base_type)
            column.is_not_null, column.has_default = flags[:2]
            column.is_generated, column.is_insert_only = flags[2:]
        for index, is_immediate, is_unique, members in self.run(_INDEXES, number):
            description.index_names.append(index)
            if is_unique:
                keys = description.uniques if is_immediate else description.deferred
                keys.add(frozenset(members))
        description.uniques -= description.deferred
        if not is_table:
            description.why_fixed = "it is a view or a foreign table"
        elif not is_owner:
            description.why_fixed = "only its owner has the permission"
        return description

    def new_column(self, table: TableName, kind: Kind) -> Column:
        return _column_of(_TYPES[kind])

    def type_changes(self, name: str, sql_type: str, *, is_empty: bool) -> list[str]:
        return [f"ALTER COLUMN {self.quote(name)} TYPE {sql_type}{' USING NULL' * is_empty}"]

    def refused(self, column: Column, values: Sequence[Any]) -> set[Any]:
        reading = f"SELECT count(CAST(value AS {column.sql_type})) FROM unnest($1::text[]) value"
        if not values or self.attempt([reading], list(values)):
            return set()
        if len(values) == 1:
            return set(values)
        half = len(values) // 2
        return self.refused(column, values[:half]) | self.refused(column, values[half:])

    def missing_right(self, table: TableName, unfilled: Sequence[str]) -> str | None:
        found = self.run(_FORBIDDEN_SEQUENCES, self.quote(table), list(unfilled))
        return f"permission denied for sequence {found[0][0]}" if found else None


def _column_of(sql_type: str, base_type: str | None = None) -> PostgresColumn:
    """A domain has a `base_type`. A type that we do not know is given text to read."""
    shown = base_type or sql_type
    bare = re.sub(r"\(.*\)|\[\]", "", shown)
    length = re.match(r"character(?: varying)?\((\d+)\)", shown)
    return PostgresColumn(
        kind=_KINDS.get(bare, "text"),
        sql_type=sql_type,
        size=int(length[1]) if length else _BITS.get(bare),
        is_array=shown.endswith("[]"),
        needs_asking=not _WELL_KNOWN.fullmatch(sql_type),
    )


def _escaped(found: re.Match[str]) -> str:
    """Make text of an escape that JSONB refuses. An escaped backslash stays."""
    return found[0] if found[0] == "\\\\" else "\\" + found[0]


DIALECT = Postgres
