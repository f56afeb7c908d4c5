"""Seeded damage to good input: pieces are cut, repeated, swapped for odd ones, or nested."""

import json
import random
import signal
from contextlib import contextmanager

HANG_SECONDS = 5
"""Of processor time, for input that should take milliseconds."""

PIECES = (
    *"\"'`\\$(){}[]<>|&;:,.#*-_=/%@!?~^ \t\r\n",
    *("\0", "\ud800", "\udcff", "\ufeff", "\uffff", "\u2028", "\u202e", "\x85", "\x1b[", "\x1b]"),
    *("日志", "🙂", "İ", "ß", "²", "٣", "e\u0301", "-1", "0", "1e999", "9" * 30, "9" * 5000),
    *("$(", "${", "<<E\n", "\nE\n", "&&", "2>&1", "sudo ", "sh -c ", "A=b ", "git commit -m "),
    *("---\n", "```\n", "[[", "]]", "[^", "&a ", "*a", "!!set ", "? ", "- ", "<<: ", "> ", "# "),
    *("//", "/*", "*/", "../", "~x/", "file://", "http://[", "%00", "\\u0000", "\\ud800"),
    *("<private>", "</private>", "<waypost-brief>", "<system-reminder>", "password=", "Bearer "),
    *("-----BEGIN PRIVATE KEY-----", "Error: ", "Traceback (most recent call last):\n", "FAILED "),
    *("Exit code ", "Always ", "NOT ", "NEAR(", "0001-01-01", "9999-12-31T23:59:59-23:00"),
    *("in March ", "31 Feb 2031", " days ago", "e1", "op", "b0"),
)
ODD_VALUES = (None, True, 0, -1, 2**63, -(10**40), 1.5, 1e308, float("nan"), float("inf"), [], {})
_NESTED = "nested {} deep"
_DEPTHS = (150, 400, 800, 3000)


class Fuzzer(random.Random):
    def text(self, sample=""):
        for _ in range(self.randint(1, 5)):
            start = self.randint(0, len(sample))
            end = min(len(sample), start + self.choice((0, 0, 1, 5, 40, 10_000)))
            piece = self.choice((*self.choices(PIECES, k=4), "", sample[start:end][:20] * 2))
            if self.random() < 0.08 and len(piece) < 50:
                piece = (piece + self.choice(("", "a", *PIECES[:32]))) * self.choice((300, 8000))
            elif self.random() < 0.03:
                piece = self.randbytes(3000).hex()  # too long for an index, even compressed
            sample = sample[:start] + piece + sample[end:]
        return sample

    def value(self, sample):
        """A copy of a JSON value in which a few fields are damaged."""
        copy = json.loads(json.dumps(sample))
        places = list(_places_in(copy))
        for container, key in self.choices(places, k=self.randint(1, 3 + len(places) // 5)):
            old = container[key]
            if isinstance(old, str) and self.random() < 0.7:
                container[key] = self.text(old)
            else:
                odd, deep = self.choice(ODD_VALUES), _NESTED.format(self.choice(_DEPTHS))
                container[key] = self.choice(
                    (odd, odd, deep, self.text(), [old], {self.text(): old})
                )
        return copy

    def encoded(self, value, **options):
        """As JSON, now and then with the bytes themselves damaged."""
        text = json.dumps(value, **options)
        for depth in _DEPTHS:
            opening, closing = self.choice((("[", "]"), ('{"content":', "}")))
            text = text.replace(
                f'"{_NESTED.format(depth)}"', f"{opening * depth}1{closing * depth}"
            )
        return (self.text(text) if self.random() < 0.05 else text).encode("utf-8", "surrogatepass")

    def lines(self, records):
        return b"".join(self.encoded(record) + b"\n" for record in self.value(records))


@contextmanager
def no_hang():
    def give_up(*_):
        raise KeyboardInterrupt  # which no boundary swallows

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if signal.getitimer(signal.ITIMER_VIRTUAL)[0]:
            raise
        raise AssertionError("it hangs") from interrupt
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _places_in(value):
    for key, child in list(value.items() if isinstance(value, dict) else enumerate(value)):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places_in(child)
