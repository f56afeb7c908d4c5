"""Checks that redaction takes linear time on hostile input.

    python tests/benchmarks/redaction.py [megabytes]

Growth is the cost per byte at full size over that at a tenth: 1 is linear, 10 is quadratic.
"""

import sys
import time

from waypost.redaction.redactor import Redactor

MAX_GROWTH = 3
PROSE = "The build finished and 12 files were written to the output folder.\n"
REPEATED = [
    *("a", '"', "'", " ", "\n", "\\", "1.", "a:", "a@", "a=", "://", "://a:", "sk-", "-eyJ"),
    *("<private>", "<private ", "[redacted:secret]", "-----BEGIN " + "PRIVATE KEY-----"),
    *("token", "token=$", 'password="', "password is ", "curl ", "cookie: a", "-pypi-"),
    *(".env", "echo a > .env ", "cat <<A > .env\n", '" > .env\n', "+++ b/.env\n", "cat .env "),
]


def cost_per_byte(unit: str, size: int) -> float:
    redactor = Redactor(emails=True, phones=True, ip_addresses=True)
    text = unit * (size // len(unit))
    start = time.process_time()
    redactor.body(text, command=text)
    redactor.body(text, files=[".env"])
    return (time.process_time() - start) / len(text)


def main() -> int:
    size = int(float(sys.argv[1] if len(sys.argv) > 1 else 1) * 1_000_000)
    prose = cost_per_byte(PROSE, size)
    worst = 0.0
    print(f"{'repeated':34}{'growth':>8}{'vs prose':>10}")
    for unit in REPEATED:
        small, large = cost_per_byte(unit, size // 10), cost_per_byte(unit, size)
        worst = max(worst, large / small)
        print(f"{unit!r:34}{large / small:8.1f}{large / prose:10.1f}", flush=True)
    return int(worst > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
