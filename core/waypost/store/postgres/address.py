"""Reads a server's URL, so that its password is known and can be kept out of every message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from waypost.errors import SettingsError

_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
# People paste passwords as they are. So one ends at the last @ before the query, whatever it holds.
_QUERY = re.compile(r"\?(?=[a-z_]+=)")
_PLACE = re.compile(r"(?P<host>\[[^\]]*\]|[^:/?]*)(?::(?P<port>\d{1,5}))?(?:/(?P<dbname>[^?]*))?")
_SECRETS = ("password", "sslpassword")
_UNREADABLE = (
    "The server's address should read postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
    "Mend WAYPOST_DB, or give `waypost store use` another."
)
"""It does not repeat the address: where that cannot be read, nor can its password be found."""


def is_server(url: str) -> bool:
    return bool(_SCHEME.match(url.strip()))


@dataclass(frozen=True)
class Address:
    parameters: Mapping[str, str] = field(repr=False)
    """By libpq's names. What is left out comes from its variables and its password file."""

    @classmethod
    def parse(cls, url: str) -> "Address":
        rest, *query = _QUERY.split(_SCHEME.sub("", url.strip(), count=1), maxsplit=1)
        login, _, place = rest.rpartition("@")
        found = _PLACE.fullmatch(place)
        if not (found and is_server(url)):
            raise SettingsError(_UNREADABLE)
        user, _, password = login.partition(":")
        given = {**found.groupdict(), "host": found["host"].strip("[]")}
        given |= {"user": user, "password": password}
        given |= dict(pair.partition("=")[::2] for pair in "".join(query).split("&"))
        address = cls({name: unquote(value) for name, value in given.items() if value})
        if "password=" in str(address).lower():  # after a mistyped ? or &
            raise SettingsError(_UNREADABLE)
        return address

    def __str__(self) -> str:
        part = self.parameters.get
        user = f"{part('user')}@" if part("user") else ""
        port = f":{part('port')}" if part("port") else ""
        return f"postgresql://{user}{part('host', '')}{port}/{part('dbname', '')}"

    def without_secrets(self, text: str) -> str:
        for secret in filter(None, map(self.parameters.get, _SECRETS)):
            text = text.replace(secret, "***")
        return text
