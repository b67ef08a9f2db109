"""What differs between databases. Each has a subclass of `Dialect` in `dialects/`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from scrapekit_suite.storage.cells import Kind
from scrapekit_suite.storage.sql.columns import Column

# How long to wait for another writer.
LOCK_SECONDS = 60


class DatabaseError(Exception):
    """The database cannot be used, or refused a statement. The message holds no password."""


class TableName(NamedTuple):
    schema: str | None
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


@dataclass
class Description:
    """A table or view, as the database's catalog has it."""

    columns: dict[str, Column]
    index_names: list[str] = field(default_factory=list)
    # The sets of columns that an upsert can match on.
    uniques: set[frozenset[str]] = field(default_factory=set)
    # Those that are unique only at the commit, which rules an upsert out.
    deferred: set[frozenset[str]] = field(default_factory=set)
    # Why we cannot add a column or an index, if we cannot.
    why_fixed: str | None = None


class Dialect(ABC):
    """Speaks to one database. It is connected only within `transaction`."""

    # The base class of the driver's errors.
    driver_error: ClassVar[type[Exception]]
    # Goes between an insert's columns and its values.
    insert_option: ClassVar[str] = ""
    # The file that is the database, if there is one.
    file: Path | None = None
    # What tells this database from others. It holds no password.
    address: str
    connection: Any

    @abstractmethod
    def __init__(self, url: str) -> None:
        """Raises `DatabaseError` for a URL that cannot be right."""

    @abstractmethod
    def connect(self) -> Any:
        """A DB-API connection that starts no transaction of its own."""

    @abstractmethod
    def begin(self, *, takes_turn: bool) -> None:
        """Start a transaction. If it `takes_turn`, no other run may write until it ends."""

    @abstractmethod
    def placeholder(self, number: int) -> str:
        """How a statement names its parameters, which count from 1."""

    @abstractmethod
    def find(self, name: str) -> TableName:
        """The table that a user means by a name, or else the one to make for it."""

    @abstractmethod
    def describe(self, name: TableName) -> Description | None:
        """None if there is no such table."""

    @abstractmethod
    def new_column(self, table: TableName, kind: Kind) -> Column:
        """The column that this table would get for values of a kind."""

    @abstractmethod
    def type_changes(self, name: str, sql_type: str, *, is_empty: bool) -> list[str]:
        """The clauses of `ALTER TABLE` that give a column another type, if any can."""

    def refused(self, column: Column, values: Sequence[Any]) -> set[Any]:
        """The values that a column which `needs_asking` cannot hold."""
        return set()

    def missing_right(self, table: TableName, unfilled: Sequence[str]) -> str | None:
        """A right that only a real row would show to be missing, if it leaves out `unfilled`."""
        return None

    def masked(self, message: str) -> str:
        """A message of the driver's, without the URL's password."""
        return message

    @contextmanager
    def transaction(self, *, is_trial: bool = False, takes_turn: bool = True) -> Iterator[None]:
        """Connect, and commit at the end. A trial is rolled back."""
        try:
            with closing(self.connect()) as self.connection:
                self.begin(takes_turn=takes_turn)
                yield
                self.run("ROLLBACK" if is_trial else "COMMIT")
        except (self.driver_error, OSError) as error:
            # Later lines quote the statement and its values.
            line = str(error).strip().partition("\n")[0]
            raise DatabaseError(self.masked(line or type(error).__name__)) from None

    def run(self, statement: str, *values: Any) -> list[Any]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []

    def run_for_each(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        with closing(self.connection.cursor()) as cursor:
            cursor.executemany(statement, rows)

    def attempt(self, statements: Sequence[str], *values: Any) -> bool:
        """Run statements that the database may refuse. Then none of them has any effect."""
        self.run("SAVEPOINT attempt")
        try:
            for statement in statements:
                self.run(statement, *values)
        except self.driver_error:
            self.run("ROLLBACK TO SAVEPOINT attempt")
            is_done = False
        else:
            is_done = True
        self.run("RELEASE SAVEPOINT attempt")
        return is_done

    def quote(self, name: str | TableName) -> str:
        if isinstance(name, TableName):
            return ".".join(self.quote(part) for part in name if part)
        return '"' + name.replace('"', '""') + '"'

    def upsert_clause(self, unique: Sequence[str], changed: Sequence[str]) -> str:
        """What ends an insert so that it updates the row with the same `unique` columns."""
        changes = ", ".join(f"{name} = excluded.{name}" for name in map(self.quote, changed))
        action = f"UPDATE SET {changes}" if changed else "NOTHING"
        return f"ON CONFLICT ({', '.join(map(self.quote, unique))}) DO {action}"
