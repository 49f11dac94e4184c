"""Builds plug-ins, and reads what workloads/tell_all.c prints."""

import unittest
from pathlib import Path

from installed import PROJECT
from programs import build


def plugin(source: str | Path, *flags: str) -> Path:
    return build(str(source), "-shared", "-fPIC", f"-I{PROJECT / 'include'}", *flags)


def debians(name: str) -> Path:
    path = Path("/usr/lib/perf-core/dlfilters") / name
    if not path.exists():
        raise unittest.SkipTest(f"linux-perf has not installed {name}")
    return path


def told(output: str, label: str) -> list[dict[str, str]]:
    """The values in each line with that label."""
    lines = [line.split() for line in output.splitlines() if line.startswith(f"{label}:")]
    return [dict(word.split("=", 1) for word in words if "=" in word) for words in lines]
