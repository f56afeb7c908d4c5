"""What the name of a variable, field, flag or header suggests about its value."""

from __future__ import annotations

from functools import lru_cache

from waypost.redaction.patterns import regex, vocabulary

# What a name suggests. Each is also the kind in the marker.
PASSWORD = "password"  # chosen by a person, so any literal may be one
SECRET = "secret"  # issued by a machine, so a sentence is not one
POSSIBLE = "credentials"  # often innocent, so only a random-looking value counts

NAME_CUES = ("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie")

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "passwort")
_SHORT_PASSWORDS = vocabulary("pass pwd pw dbpass")
_SECRET_ENDINGS = (
    "secret",
    "token",
    "authorization",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
)
_POSSIBLE_WORDS = vocabulary(
    "key keys auth credential credentials creds cookie secrets tokens passwords"
)
# The word before: api_key is a secret; cache_key, next_page_token and first_pass are not.
_SECRET_KEYS = vocabulary(
    "api access secret private signing encryption master license auth account app client"
    " admin service subscription shared deploy hmac jwt aes"
)
_INNOCENT_BEFORE = vocabulary(
    "primary foreign cache sort partition public publishable idempotency object storage row map"
    " page next continuation max min num eos bos pad unk sep mask start end stop cancel"
    " cancellation first second last single multi render must should did all no has is use"
    " show hide require allow ask skip"
)
# The last word: DB_PASSWORD_PROD holds a password; password_file only says something about one.
_VARIANTS = vocabulary("prod production dev staging test value base b64 old new confirmation plain")
_DESCRIPTIONS = vocabulary(
    "file path dir url uri endpoint name id ids type count length len size limit usage label field"
    " header prefix pattern regex env var ref arn at time ttl expiry sha commit version error"
)
_SECRET_HEADERS = vocabulary("authorization proxy-authorization cookie set-cookie")
_LONGEST_NAME = 120


@lru_cache(maxsize=4096)
def suspicion(name: str) -> str | None:
    """PASSWORD, SECRET or POSSIBLE for a name that suggests a secret."""
    if not any(cue in name.lower() for cue in NAME_CUES):
        return None
    words = [word.lower() for word in regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if before in _INNOCENT_BEFORE or last in _DESCRIPTIONS or name in ("PWD", "PASS"):
        return None
    if last.endswith(_PASSWORD_ENDINGS) or (last in _SHORT_PASSWORDS and before):
        return PASSWORD
    is_secret_key = last == "key" and (before in _SECRET_KEYS or (before and name.isupper()))
    if is_secret_key or last.endswith(_SECRET_ENDINGS) or last in _SHORT_PASSWORDS:
        return SECRET
    endings = _PASSWORD_ENDINGS + _SECRET_ENDINGS
    suggestive = last in _POSSIBLE_WORDS or any(word.endswith(endings) for word in words)
    return POSSIBLE if suggestive or (before in _SECRET_KEYS and "key" in words) else None


def field_suspicion(key: str, fields: dict[object, object], inherited: str | None) -> str | None:
    """What a field's own name suggests, or else the name beside or above it."""
    if key == "value":  # {"name": "DB_PASSWORD", "value": ...} or {"password": {"value": ...}}
        label = fields.get("name", fields.get("key"))
        return suspicion(label[-_LONGEST_NAME:]) if isinstance(label, str) else inherited
    if key.lower() in _SECRET_HEADERS:
        return PASSWORD
    return suspicion(key[-_LONGEST_NAME:]) or (inherited and POSSIBLE)
