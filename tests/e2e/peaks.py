"""The most memory that a run of perfwick holds."""

import re

from harness import PERFWICK, Case, Word, tool

# The sanitizers hold on to freed memory.
SHOWS_MEMORY = not re.search(rb"__[at]san_init", PERFWICK.read_bytes())


def peak_mib(case: Case, *words: Word, **options) -> float:
    case.call(tool("time"), "--format=%M", "--output=peak", PERFWICK, *words, **options)
    return int((case.folder / "peak").read_text()) / 1024


def assert_flat(case: Case, short: float, long: float, slack_mib: int) -> None:
    if SHOWS_MEMORY:
        case.assertLess(long, short + slack_mib)
