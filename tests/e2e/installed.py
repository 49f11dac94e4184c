"""Installs a library of the build under test, and builds programs against that copy as a user would."""

import functools
import shlex
import sys
import tempfile
from pathlib import Path

from harness import PERFWICK, Word, common_folder, succeed, tool

PROJECT = Path(__file__).resolve().parents[2]


@functools.cache
def prefix_of(package: str) -> Path:
    """Holds that package and nothing else. Its name is pkg-config's, which is also CMake's component."""
    prefix = Path(tempfile.mkdtemp(dir=common_folder()))
    prefix.chmod(0o755)
    succeed([tool("cmake"), "--install", PERFWICK.parent, "--prefix", prefix, "--component", package], prefix)
    return prefix


@functools.cache
def pkg_config(package: str, *words: str) -> list[str]:
    (file,) = prefix_of(package).rglob(f"{package}.pc")
    search = {"PKG_CONFIG_PATH": str(file.parent)}
    return shlex.split(succeed([tool("pkg-config"), *words, package], file.parent, env=search).out)


def library_of(package: str) -> Path:
    return Path(pkg_config(package, "--variable=libdir")[0]) / f"lib{package}.so"


def build_against(package: str, *words: Word, compiler: str = "cc") -> Path:
    """`words` are sources and flags. The program is built outside the project."""
    folder = Path(tempfile.mkdtemp(dir=common_folder()))
    folder.chmod(0o755)
    flags = [*pkg_config(package, "--cflags", "--libs"), f"-Wl,-rpath,{library_of(package).parent}"]
    succeed([tool(compiler), *words, *flags, "-o", folder / "program"], folder)
    return folder / "program"


def check_exports(package: str, headers: str) -> None:
    """Fails unless the library exports what the installed folder of that name declares."""
    (folder,) = {header.parent for header in prefix_of(package).rglob(f"{headers}/*.h")}
    succeed([sys.executable, PROJECT / "tools/check_exports.py", library_of(package), folder], folder)
