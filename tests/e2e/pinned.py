"""Finds what tools/install-packages has put into .tools from npm and conda-forge."""

import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / ".tools"


def installed(path: Path, installer: str) -> Path:
    if not path.exists():
        raise unittest.SkipTest(
            f"{path.name} is not in .tools; `make test` puts it there if it has {installer}"
        )
    return path


def from_npm(path: str) -> Path:
    return installed(TOOLS / "npm/node_modules" / path, "npm")


def from_conda(program: str) -> Path:
    return installed(TOOLS / "conda/bin" / program, "micromamba")
