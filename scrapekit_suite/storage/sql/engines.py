"""Connects to SQLite or PostgreSQL. Every transaction holds the one lock that our writers share."""

from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from scrapekit_suite.core.errors import install_hint
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.storage.sql.database import LOCK_SECONDS, DatabaseError

_LOCK_NUMBER = int.from_bytes(b"scrapekt")
# So that a server which vanishes without a word is noticed within a minute.
_POSTGRES_OPTIONS = {
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "client_encoding": "utf8",
}


def engine_for(text: str) -> Engine:
    """An engine that has been seen to work."""
    url = _parsed(text)
    try:
        engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgres(url)
        with engine.begin():
            return engine
    except ImportError as error:
        install = install_hint("postgres")
        raise DatabaseError(f"its driver is missing ({error}): {install}") from None
    except (SQLAlchemyError, OSError, ValueError, TypeError) as error:
        raise DatabaseError(described(error, url)) from None


def described(error: Exception, url: URL) -> str:
    """The driver's own first line, without the statement and its values."""
    line = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    passwords = {"url": url.password or "", "query": str(url.query.get("password", ""))}
    return Secrets(passwords).mask(line or type(error).__name__)


def _parsed(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise DatabaseError("this is not a database URL") from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise DatabaseError("only SQLite and PostgreSQL are supported")
    if url.get_backend_name() == "postgresql" and "@" in f"{url.host}{url.database}":
        raise DatabaseError("an @ in the password must be written %40")
    return url


def _sqlite(url: URL) -> Engine:
    if url.host:
        raise DatabaseError("the path of a SQLite file comes after three slashes")
    if not url.database or ":memory:" in url.database or url.query.get("mode") == "memory":
        raise DatabaseError("a database in memory would be lost when the run ends")
    if not url.query.get("uri"):
        Path(url.database).parent.mkdir(parents=True, exist_ok=True)
    # The driver's own transactions would leave changes of the layout out.
    engine = create_engine(url, connect_args={"timeout": LOCK_SECONDS, "isolation_level": None})
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _postgres(url: URL) -> Engine:
    options = _POSTGRES_OPTIONS if url.get_driver_name().startswith("psycopg") else {}
    engine = create_engine(url.set(query={**options, **url.query}), pool_pre_ping=True)
    event.listen(engine, "begin", _lock_postgres)
    return engine


def _lock_postgres(connection: Connection) -> None:
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_NUMBER})")
