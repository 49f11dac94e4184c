#!/usr/bin/env python3
"""Checks the direction of includes in src/, and that the code below the command line behaves as a library."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A folder may include itself and those on earlier rows.
LAYERS = [
    ["base"],
    ["perfdata", "trace"],
    ["kernel"],
    ["binary"],
    ["model"],
    ["embedded"],
    ["event", "pt", "target", "unwind", "symbol"],
    ["session"],
    ["tally", "rewrite"],
    ["buildid", "dlfilter", "doctor", "inject", "record", "stat", "report"],
    ["script", "diff"],
    ["annotate"],
    ["flame"],
    ["browser", "export", "fleet"],
    ["top"],
    ["cli", "libperf", "libperfwick"],
]
RANK = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
COMMAND_LINE = "cli"

FORBIDDEN = {
    "prints": "stdout stderr printf vprintf __printf_chk __vprintf_chk puts putchar putchar_unlocked perror "
    "psignal warn warnx vwarn vwarnx",
    "exits": "exit _exit _Exit quick_exit err errx verr verrx error error_at_line",
    "reads the environment": "getenv secure_getenv environ __environ",
    "installs a signal handler": "signal sigaction sigset bsd_signal sysv_signal __sysv_signal",
}
SIN_OF_SYMBOL = {symbol: sin for sin, symbols in FORBIDDEN.items() for symbol in symbols.split()}
# What a file may do in the child that it forks, if it calls fork.
ALLOWED_AFTER_FORK = {"_exit"}
# libperf's API has one hook for messages in a process, and no handle to keep it in.
ALLOWED_GLOBALS = {"libperf_print_hook"}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
# Writes to the standard descriptors leave no trace in the symbol table.
STANDARD_WRITE = re.compile(r"\b(?:writev?|v?dprintf|fdopen)\s*\(\s*(?:[12]|STD(?:OUT|ERR)_FILENO)\b")
# Constant tables of pointers are in .data.rel.ro, which is read-only once the program is loaded.
WRITABLE_SECTION = re.compile(r"\*COM\*|\.[st]?(?:data|bss)(?!\.rel\.ro)\b")


def included_folder(src: Path, file: Path, name: str) -> str | None:
    """The folder of src/ in which the compiler finds the header, or None for a system header."""
    for start in (file.parent, src):
        header = Path(os.path.normpath(start / name))
        if header.is_file() and header.is_relative_to(src):
            return header.relative_to(src).parts[0]
    return None


def check_source(src: Path, file: Path) -> Iterator[str]:
    folder = file.relative_to(src).parts[0]
    shown = file.relative_to(src.parent)
    if folder not in RANK:
        yield f"{shown}: is in no layer; add its folder to LAYERS in {Path(__file__).name}"
        return
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        if include := INCLUDE.match(line):
            other = included_folder(src, file, include[1])
            if other and other != folder and RANK.get(other, len(LAYERS)) >= RANK[folder]:
                yield f"{shown}:{number}: includes {include[1]}, but {other} is not below {folder}"
        elif folder != COMMAND_LINE and STANDARD_WRITE.search(line):
            yield f"{shown}:{number}: prints; only {COMMAND_LINE} may"


def sections_of_symbols(object_file: Path) -> dict[str, str]:
    listing = subprocess.run(["nm", "--format=sysv", object_file], capture_output=True, text=True, check=True)
    rows = [line.split("|") for line in listing.stdout.splitlines() if "|" in line]
    return {row[0].strip(): row[-1].strip() for row in rows}


def check_object(shown: Path, object_file: Path) -> Iterator[str]:
    if not object_file.is_file():
        yield f"{shown}: has not been built as {object_file}"
        return
    if b".gnu.lto_" in object_file.read_bytes():
        yield f"{shown}: link-time optimisation hides its symbols; build with -DWICK_LTO=OFF"
        return
    sections = sections_of_symbols(object_file)
    allowed = ALLOWED_AFTER_FORK if "fork" in sections else set()
    for symbol, section in sections.items():
        if section == "*UND*" and symbol in SIN_OF_SYMBOL and symbol not in allowed:
            yield f"{shown}: {SIN_OF_SYMBOL[symbol]} ({symbol}); only {COMMAND_LINE} may"
        elif WRITABLE_SECTION.match(section) and symbol not in ALLOWED_GLOBALS:
            yield f"{shown}: has a mutable global ({symbol}); only {COMMAND_LINE} may"


def check(src: Path, objects: Path) -> Iterator[str]:
    """Yields each fault. The object of src/FOLDER/NAME.c is src/FOLDER/NAME.c.o in a folder of `objects`."""
    files = sorted(src.rglob("*.[ch]"))
    if not files:
        yield f"{src}: holds no sources"
    for file in files:
        yield from check_source(src, file)
        shown = file.relative_to(src.parent)
        if file.suffix == ".c" and shown.parts[1] != COMMAND_LINE:
            yield from check_object(shown, next(objects.glob(f"*/{shown}.o"), objects / f"{shown}.o"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder configured with -DWICK_LTO=OFF")
    objects = parser.parse_args().build / "CMakeFiles"
    faults = list(check(Path(__file__).resolve().parent.parent / "src", objects))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
