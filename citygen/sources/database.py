"""A PostgreSQL URL, whose password never appears in a message or a file."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlencode

from citygen.errors import InputError

# The login ends at the last "@" before the options, so a password need not be escaped.
URL = re.compile(
    r"(?:PG:)?postgres(?:ql)?(?:\+\w+)?://(?:(?P<login>(?:(?!\?\w+=).)*)@)?(?P<place>[^?@]*)(?:\?(?P<options>\w+=.*))?",
    re.I | re.S,
)
NOT_A_PATH = re.compile(r"PG:|[a-z][\w+]+://", re.I)
CONNECT_SECONDS = "10"


@dataclass(frozen=True)
class Database:
    """A connection URL. `label` is the URL without its password, for messages."""

    label: str
    table: str | None
    url: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        return self.label

    def redacted(self, text: str) -> str:
        """A driver's message without the password."""
        text = text.replace(self.url, self.label)
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "***")
        return text


def parse_database(source: str) -> Database | None:
    """The database that a SOURCE names; None if `source` is a path."""
    if not NOT_A_PATH.match(source):
        return None
    if not (match := URL.fullmatch(source)):
        raise InputError("SOURCE: expected a path, or a URL such as postgresql://user:password@host/database.")
    user, _, password = map(unquote, (match["login"] or "").partition(":"))
    pairs = (pair.partition("=") for pair in (match["options"] or "").split("&") if pair)
    options = {"connect_timeout": CONNECT_SECONDS} | {key: unquote(value) for key, _, value in pairs}
    options |= {"password": password} if password else {}
    table, secret = options.pop("table", None), options.get("password", "")
    label = f"postgresql://{quote(user, safe='')}{'@' if user else ''}{match['place']}"
    return Database(label, table, f"{label}?{urlencode(options, quote_via=quote)}", (quote(secret, safe=""), secret))
