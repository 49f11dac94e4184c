#!/usr/bin/env python3
"""Checks that a shared library exports the functions that its headers declare and nothing else, each with a
version, and that each header can be included alone from C and from C++."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-Wundef", "-Werror"]
LANGUAGES = {"C": ["gcc", "-xc", "-std=c11"], "C++": ["g++", "-xc++", "-std=c++11"]}
# A line from gcc's -aux-info: /* FILE:LINE:FLAGS */ extern TYPE NAME (PARAMETERS);
DECLARATION = re.compile(r"/\* (?P<file>.*):\d+:\w+ \*/ (?P<text>extern [^(]*?(?P<name>\w+) \(.*\));")
# Its functions are for a plug-in to define.
PLUG_IN_HEADER = "perf_dlfilter.h"


def compile_text(words: list[str], text: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*words, "-"], input=text, capture_output=True, text=True, check=False)


def includes(folder: Path) -> list[str]:
    return [f"#include <{folder.name}/{header.name}>\n" for header in sorted(folder.glob("*.h"))]


def prototypes(folder: Path, text: str) -> dict[str, str]:
    """The functions that headers in the folder declare, as the compiler sees them, by name."""
    with tempfile.NamedTemporaryFile("r") as listing:
        words = ["gcc", "-xc", "-fsyntax-only", f"-I{folder.parent}", "-aux-info", listing.name]
        compile_text(words, text).check_returncode()
        found = DECLARATION.finditer(Path(listing.name).read_text())
        own = set(folder.glob("*.h")) - {folder / PLUG_IN_HEADER}
        return {match["name"]: match["text"] for match in found if Path(match["file"]) in own}


def exports(library: Path) -> dict[str, str]:
    """The version of each symbol. The versions themselves are symbols of type A."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    symbols = [line.split()[1:] for line in listing.splitlines()]
    return {symbol.partition("@")[0]: symbol.partition("@")[2] for kind, symbol in symbols if kind != "A"}


def check_headers(folder: Path) -> Iterator[str]:
    for line in includes(folder):
        for language, compiler in LANGUAGES.items():
            if errors := compile_text([*compiler, *STRICT, f"-I{folder.parent}"], line + line).stderr:
                yield f"{line.strip()} fails in {language}:\n{errors}"


def check_linkage(folder: Path, names: list[str]) -> Iterator[str]:
    uses = "".join(f"auto use_{name} = &{name};\n" for name in names)
    words = [*LANGUAGES["C++"], f"-I{folder.parent}", "-S", "-o-"]
    assembly = compile_text(words, "".join(includes(folder)) + uses).stdout
    for name in names:
        if not re.search(rf"\b{name}\b", assembly):
            yield f'{name} is not extern "C" in C++'


def check(library: Path, folder: Path) -> Iterator[str]:
    if not includes(folder):
        yield f"{folder} holds no headers"
    elif faults := list(check_headers(folder)):
        yield from faults
    else:
        declared, exported = prototypes(folder, "".join(includes(folder))), exports(library)
        yield from (f"{name} is declared but not exported" for name in declared if name not in exported)
        yield from (f"{name} is exported but not declared" for name in exported if name not in declared)
        yield from (f"{name} has no version" for name, version in exported.items() if not version)
        yield from check_linkage(folder, list(declared))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the shared library")
    parser.add_argument("headers", type=Path, help="its folder of headers, such as include/perf")
    arguments = parser.parse_args()
    faults = list(check(arguments.library, arguments.headers.resolve()))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
