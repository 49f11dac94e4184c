"""The two scripts of the classic flame graph pipeline, by their usual names."""

from pathlib import Path

from harness import tool
from pinned import from_npm, installed


def flamegraph() -> list[str | Path]:
    return [tool("perl"), installed(Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl"), "dpkg")]


def stackcollapse() -> list[str | Path]:
    """No distribution has the Perl original. This is stackvis's port of it."""
    return [tool("node"), from_npm(".bin/stackcollapse-perf")]
