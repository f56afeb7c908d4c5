"""The shapes of secrets and personal details that can be told without knowing their name.

A pattern is tried only where one of its literal cues stands, and is compiled on first use. To keep
time linear, a repeat must be bounded, or certain to match, or unable to run over the next cue.
"""

from __future__ import annotations

import re
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Span = tuple[int, int, str]  # start, end, kind

# Stands in for each character of an earlier marker during a scan. Cleaned text never holds it.
MASK = "\0"


@cache
def regex(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Pattern:
    """A regex that starts at a cue. The secret is its last group, or else the whole match."""

    __slots__ = ("cues", "example", "kind", "source")

    def __init__(self, kind: str, cues: str, source: str, example: str) -> None:
        self.kind = kind
        self.cues = cues.split("|")
        self.source = source
        self.example = example

    def spans(self, text: str, cue: str) -> Iterator[Span]:
        match_at = regex(self.source).match
        at = text.find(cue)
        while at >= 0:
            if found := match_at(text, at):
                yield *found.span(found.lastindex or 0), self.kind
            at = text.find(cue, found.end() if found else at + 1)


# A key starts a word, though an escape (\n, %3D) or a colour code may touch it.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[]m))"
# Tells a random tail from words such as sk-learn-model-selection.
_RANDOM = r"(?=[\w-]{0,60}?(?:[A-Za-z0-9]{16}|[A-Z0-9][a-z]*[A-Z0-9]))"


def _key(kind: str, prefixes: str, tail: str, example_tail: str = "a1B2" * 10) -> Pattern:
    source = _WORD_START + "(?:" + prefixes.replace(".", r"\.") + ")" + tail
    return Pattern(kind, prefixes, source, prefixes.partition("|")[0] + example_tail)


# Every key holds an unbroken run of this many letters, digits, dashes and underscores.
KEY_RUN = 16

# Matched with case. Where two match the same text, the earlier one names it.
KEYS = (
    _key("anthropic-key", "sk-ant-", r"[\w-]{10,}"),
    _key("openai-key", "sk-", _RANDOM + r"[\w-]{16,}"),
    _key("github-token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", _RANDOM + r"\w{16,}"),
    _key("gitlab-token", "glpat-|gldt-|glrt-|glptt-|glcbt-", r"[\w-]{16,}(?:\.[\w-]{2,})*"),
    _key("aws-key", "AKIA|ASIA", r"[A-Z0-9]{16,}", "A1B2" * 4),
    _key("google-key", "AIza|GOCSPX-|ya29.|1//0", r"[\w-]{20,}(?:\.[\w-]{20,})*"),
    _key("slack-token", "xox", r"[a-z](?:\.xox[a-z])?-[\w-]{10,}", "b-" + "12ab" * 8),
    _key("slack-token", "xapp-", r"\d-[\w-]{10,}", "1-" + "12ab" * 8),
    _key("stripe-key", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", r"[A-Za-z0-9+/]{10,}"),
    _key("npm-token", "npm_", r"[A-Za-z0-9]{30,}"),
    _key("pypi-token", "pypi-", _RANDOM + r"[\w-]{32,}"),
    _key("huggingface-token", "hf_", r"[A-Za-z0-9]{24,}"),
    _key("doppler-token", "dp.", r"[a-z]{2,5}\.(?:[\w-]{1,35}\.)?\w{30,}", "pt." + "a1" * 20),
    _key("sendgrid-key", "SG.", r"[\w-]{16,80}\.[\w-]{16,}", "a1" * 11 + "." + "b2" * 21),
    _key("twilio-key", "SK", r"[0-9a-fA-F]{32}\b", "a1" * 16),
    _key("mailgun-key", "key-", r"[0-9a-f]{32}\b", "a1" * 16),
    _key("shopify-token", "shp", r"(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}", "at_" + "a1" * 16),
    _key("digitalocean-token", "dop_v1_|doo_v1_|dor_v1_", r"[0-9a-f]{32,}", "a1" * 32),
    _key("databricks-token", "dapi", r"[0-9a-f]{32,}", "a1" * 16),
    _key("vault-token", "hvs.|hvb.", _RANDOM + r"[\w-]{24,}"),
    _key("age-key", "AGE-SECRET-KEY-", r"\w{20,}"),
    _key("api-key", "gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|nfp_|rubygems_", r"[A-Za-z0-9]{30,}"),
    _key(
        "api-key",
        "sb_secret_|dckr_pat_|pscale_|glsa_|sntrys_|sntryu_|ATATT|PMAK-|tskey-|sq0atp-|sq0csp-"
        "|figd_|lsv2_|nvapi-",
        _RANDOM + r"[\w+=-]{22,}",
    ),
    Pattern(
        "telegram-token",
        ":AA",
        r"(?<=\d{8}):(AA[\w-]{30,})",
        "123456789:AA" + "a1B" * 11,
    ),
    Pattern(
        "jwt",
        "eyJ",
        _WORD_START + r"eyJ(?:(?!eyJ)[\w-]){8,}+\.[\w-]{3,}(?:\.+[\w-]+)*",
        "eyJ" + "hbGc1" * 4 + ".eyJ" + "zdWI2" * 4 + "." + "c2ln3" * 4,
    ),
    Pattern(
        "webhook",
        "hooks.slack.com/|/api/webhooks/|.office.com/webhook",
        r"(?:hooks\.slack\.com/\w{1,12}|/api/webhooks/\d{9,24}|\.office\.com/webhook\w{0,2})"
        r"/([\w/@-]{16,})",
        "https://hooks.slack.com/services/T01/B01/" + "a1B2" * 6,
    ),
)

# One shell word that is not a variable, a placeholder or the next flag.
_ARGUMENT = r"""(?:'([^'\n$<][^'\n]{0,200})'|"([^"\n$<][^"\n]{0,200})"|([^\s'"`$<\\-][^\s'"`]*))"""
_HEADER_VALUE = r"""\\{0,3}["']?\]?[ \t]{0,9}[:=,][ \t]{0,9}\[?\\{0,3}["'`]?"""
_NOT_A_WORD = r"(?![a-z_.]{1,60}+(?![\w+/=~-]))(?!your)"


def _flag_of(programs: str, flag: str, example: str, secret: str = _ARGUMENT) -> Pattern:
    """A short flag that takes a password only in the hands of these programs."""
    source = rf"(?:[^\n|;&\\]|\\\n?){{0,400}}?[ \t]{flag}{secret}"
    return Pattern("password", programs, source, example)


# Matched against the text in lower case.
CONTEXTS = (
    Pattern(
        "private-key",
        "-----begin",
        r"-----begin [a-z0-9 ]{0,30}(?:private|secret) key(?: block)?-----"
        # Up to the end line; failing that, for as long as the lines look like a key's.
        r"(?:(?:[^-]++|-(?!----))*+-----end [a-z0-9 ]{0,50}-----"
        r"|(?:(?:[^a-z0-9\\]|\\+[rn]?|\d{1,6}[\t→?:]){0,60}+"
        r"(?:[a-z0-9+/=]{16,}+|(?:proc-type|dek-info|version|comment):[^\n\\]{0,100}))++"
        r"(?:(?:\s|\\+n){1,9}[a-z0-9+/=]{1,15}(?![^\n\"'.]))?"
        r"|(?:\s|\\+n){1,9}[a-z0-9+/=]{1,15}(?![^\n\"'.]))",
        "-----BEGIN " + "PRIVATE KEY-----\n" + "a1B2" * 16,
    ),
    Pattern(
        "password",
        "://",
        r"://[^\s/:\"'<>]{0,200}+:(?![$<{*%][^@]{0,60}[>}*%]@|\$[a-z_]{1,60}@|\d{1,5}[/?,])"
        r"([^\s/\"`]{1,2000}|[^\s:@\"`]{1,200})@(?=[\w\[$<{/\0])",
        "postgres://app:otter42@db/shop",
    ),
    Pattern(
        "token",
        "://",
        r"://(?=[a-z_-]{0,60}\d)([\w-]{20,})(?::x-oauth-basic|:)?@",
        "https://" + "a1b2" * 8 + "@git.example.com/shop",
    ),
    Pattern(
        "credentials",
        "authorization",
        rf"authorization{_HEADER_VALUE}(?:basic|bearer|token|bot|apikey|negotiate|ntlm) {{1,9}}"
        r"(?!(?:token|your|auth|header|scheme))([\w+/=.~:|-]{4,})",
        "Authorization: Basic b3R0ZXI6NDI=",
    ),
    Pattern(
        "token",
        "bearer ",
        rf"bearer {_NOT_A_WORD}(?=[a-z_.+/-]{{0,60}}\d)([\w+/=~|-][\w+/=.~|-]{{6,}}[\w=])",
        "send Bearer a1b2c3d4e5",
    ),
    Pattern(
        "cookie",
        "cookie",
        r"cookie(?:\\{0,3}[\"']?: ?\[?| )\\{0,3}[\"']?"
        r"([\w.-]{1,80}=(?![$<{=])(?:[^\s\"'`\\]|(?<=;) |(?<==)\"[^\s\"]{1,999}\")+)",
        "Cookie: sid=a1b2c3; theme=dark",
    ),
    Pattern(
        "signature",
        "sig=|signature=",
        r"(?<=[?&-])sig(?:nature)?=([\w%+/=-]{12,})",
        "https://files.example.com/a?sig=a1b2c3d4e5f6",
    ),
    Pattern(
        "password",
        "identified ",
        r"identified (?:with \w{1,40} )?by [\"']([^\n\"'$<]{1,200})[\"']",
        "CREATE USER app IDENTIFIED BY 'otter42'",
    ),
    _flag_of(
        "curl ",
        r"(?:-[a-z]{0,4}u ?|--(?:proxy-)?user[ =])",
        "curl -u app:otter42 example.com",
        r"""["']?[^\s:"']{0,100}:(?!//)([^\s"'`$<][^\s"'`]*)""",
    ),
    _flag_of("mysql|mariadb", r"-p(?!\d{1,5}\b)", "mysql -u app -potter42 shop"),
    _flag_of(
        "sshpass |mongosh |sqlcmd | login -", r"-p ?(?!\d{1,5}\b)", "sshpass -p otter42 ssh db"
    ),
    _flag_of("redis-cli", "-a ", "redis-cli -a otter42 ping"),
)

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_GROUPS = r"[0-9a-fA-F]{1,4}(?::[0-9a-fA-F]{1,4}){0,6}"

# These have no cue to start from, so they are searched for, and only when a setting asks.
EMAIL = (  # ada@example.com, but not git@host:repo or logo@2x.png
    r"(?<![\w.%+-])(?!git@)[\w.%+-]{1,64}+@(?!\dx\.)(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b"
)
PHONE = (  # +44 20 7946 0958, (415) 555-0132, 415-555-0132, 020 7946 0958
    r"(?<![\w.+/-])(?:\+(?!\d{4}-\d\d-\d\d|\d+\.\d+(?![.\d]))[1-9](?:[ .-]?\(?\d\)?){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1|[2-9]\d\d \d{3} )\d{4}"
    r"|(?<![0-9a-f:]{4} )0[1-9]\d{1,3}[ -]\d{3,4}[ -]\d{3,4})(?!\w|[.-]\d)"
)
IPV4 = (  # 203.0.113.7, but not version 1.2.3.4
    rf"(?<![\w.])(?<![Vv]ersion )(?<!==){_IPV4}(?!\w|\.\d)"
)
IPV6 = (  # 2001:db8::1, but not 12:30:45, Vec::add or items[1::2]
    rf"(?<![\w:.])(?:::ffff:{_IPV4}|(?:[0-9a-fA-F]{{1,4}}:){{7}}[0-9a-fA-F]{{1,4}}"
    rf"|(?=[0-9a-fA-F]{{4}}:)(?=[a-fA-F:]{{0,30}}\d){_GROUPS}::(?:{_GROUPS})?"
    r"|(?<![\w\])]\[)::1)(?!\w|:[\w:])"
)
