"""Made-up secrets in realistic places, and ordinary text that looks like them. Model-written.

Each line of `secrets.txt` and `ordinary.txt` is a case: a text, or `command ⇒ output`. ⏎ ends a
line within a case, ⇥ is a tab and ␛ an escape. Each ‹slot› is filled from a seed, so that no value
is in the repository and every seed gives other values. «…» marks a secret that is spelled out.
"""

import base64
import random
import re
import string
import uuid
from dataclasses import dataclass
from pathlib import Path

ALNUM = string.ascii_letters + string.digits
WORDS = ["otter", "maple", "harbor", "velvet", "copper", "tundra", "walrus", "lantern", "quartz"]
SECRET_SLOTS = ("pw", "tok", "hex", "b64", "key", "word", "guid")
_PIECE = 10


def _chars(rng, alphabet, size):
    return "".join(rng.choices(alphabet, k=size))


def _password(rng):
    one, two, three = rng.sample(WORDS, 3)
    number = rng.randrange(10, 9999)
    core = _chars(rng, ALNUM, 4)
    return rng.choice(
        [
            f"{one.title()}{two.title()}{number}!",
            f"{one.title()}-{two.title()}-{number}",
            f"{one}-{two}-{three}-{number}",
            f"{one.title()}{rng.choice('#@%*')}{number}{two}",
            f"{one[:3].title()}0{one[3:]}_{number}x",
            f"Xk{number % 10}{core}{rng.choice('#!^*')}{_chars(rng, ALNUM, 6)}",
            f"q{number % 10}Z{_chars(rng, ALNUM, 11)}",
            f"{one}{two}{number}",
        ]
    )


_SLOTS = {
    "pw": _password,
    "tok": lambda rng: rng.choice(
        [
            _chars(rng, ALNUM, rng.choice([20, 24, 32, 40, 48])),
            _chars(rng, "0123456789abcdef", rng.choice([32, 48, 64])),
            _chars(rng, string.ascii_lowercase + string.digits, 32),
            "k" + _chars(rng, ALNUM + "-_", 41) + "Q",
        ]
    ),
    "hex": lambda rng: _chars(rng, "0123456789abcdef", 32),
    "key": lambda rng: _chars(rng, ALNUM, 40),
    "b64": lambda rng: base64.b64encode(rng.randbytes(rng.choice([32, 48, 64]))).decode(),
    "word": lambda rng: "".join(rng.sample(WORDS[:4], 1) + rng.sample(WORDS[4:], 1)),
    "guid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "sha": lambda rng: _chars(rng, "0123456789abcdef", 40),
    "sum": lambda rng: _chars(rng, "0123456789abcdef", 64),
    "md5": lambda rng: _chars(rng, "0123456789abcdef", 32),
    "id": lambda rng: _chars(rng, ALNUM, 24),
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "data": lambda rng: base64.b64encode(rng.randbytes(64)).decode(),
}


@dataclass(frozen=True)
class Case:
    line: str
    command: str
    text: str
    secrets: tuple[str, ...]

    def leaks_in(self, stored):
        """A long piece of a secret is a leak too."""
        pieces = (
            s[at : at + _PIECE] for s in self.secrets for at in range(max(len(s) - _PIECE, 0) + 1)
        )
        return any(piece in stored for piece in pieces)

    def redacted(self, redactor):
        return redactor.together(
            lambda joint: (joint.text(self.command), joint.body(self.text, command=self.command))
        )


def case_of(line, seed):
    rng, made, secrets = random.Random(f"{seed} {line}"), {}, []

    def filled(slot):
        if slot[1] not in made:
            made[slot[1]] = _SLOTS[slot[1].rstrip("'")](rng)
            secrets.extend([made[slot[1]]] * (slot[1].rstrip("'") in SECRET_SLOTS))
        return made[slot[1]]

    def encoded(found):
        secrets.append(base64.b64encode(found[1].encode()).decode())
        return secrets[-1]

    text = re.sub("‹(.+?)›", filled, line.translate(str.maketrans("⏎⇥␛", "\n\t\x1b", "¦")))
    text = re.sub("(?s)⟦(.+?)⟧", encoded, text)
    secrets += re.findall("«(.+?)»", text)
    command, _, output = re.sub("[«»]", "", text).rpartition(" ⇒ ")
    return Case(line, command, output, tuple(secrets))


def cases(name, seed=0):
    """⟦…⟧ is put into base64, and ¦ keeps a prefix from looking like a key to a scanner."""
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [case_of(line, seed) for line in lines if line and not line.startswith("## ")]
