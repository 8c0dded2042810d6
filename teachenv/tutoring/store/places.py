"""Where a store is kept, and what to call that place without giving away a password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from teachenv.support.errors import InputError

_POSTGRESQL = ("postgresql", "postgres", "postgresql+psycopg")
#: A URL, also a mistyped one or a driver's list of settings, which must not become a file's name.
_LIKE_A_URL = re.compile(r"^\s*\w[\w+]+:/|://|^[^/\\]*:(?![/\\]).*@|(?i:password|dbname)\s*=")
_FORMS = (
    "Give a file's path, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Within a name or a "
    "password, write @ as %40, / as %2F, ? as %3F and & as %26."
)


@dataclass(frozen=True)
class Place:
    """A file, a database on a server, or else memory."""

    #: How a message names it.
    name: str
    file: Path | None = None
    url: URL | None = field(default=None, repr=False)

    @property
    def is_memory(self) -> bool:
        return self.file is None and self.url is None

    def without_password(self, text: str) -> str:
        """Return a driver's message with any password struck out."""
        if self.url is not None:
            for password in (self.url.password, *self.url.normalized_query.get("password", ())):
                text = text.replace(password, "***") if password else text
        return text


MEMORY = Place("in memory")


def read_place(store: object) -> Place:
    """Return the place that a user's path or URL names. An error never quotes a URL.

    A link stands for the file that it leads to.
    """
    if store is None or store == ":memory:":
        return MEMORY
    if not isinstance(store, str | os.PathLike):
        raise InputError(f"A store is a path or a URL, not {type(store).__name__}.")
    text = os.fspath(store)
    if not text.strip():
        raise InputError(f"The store's name is empty. {_FORMS}")
    if text.startswith("sqlite:///"):
        return read_place(text.removeprefix("sqlite:///"))
    if _LIKE_A_URL.search(text):
        return _on_server(text.strip())
    return Place(text, file=Path(os.path.realpath(Path(text).expanduser())))


def _on_server(text: str) -> Place:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # After a stray @, / or ?, a part of the password would be taken for the host, and shown.
    user, _, _ = text.partition("://")[2].rpartition("@")
    if url is None or url.drivername not in _POSTGRESQL or re.search("[@/?]", user):
        raise InputError(f"Cannot read the store's URL. {_FORMS}")
    shown = URL.create("postgresql", host=url.host, port=url.port, database=url.database)
    return Place(str(shown), url=url.set(drivername="postgresql+psycopg"))
