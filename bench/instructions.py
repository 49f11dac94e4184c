"""Counts the instructions of the main jobs under valgrind, and holds them against bench/instructions.json.

Unlike times, the counts do not depend on the machine or its load. They do depend on the compiler and the
libraries, so they are judged only with the toolchain that the file names.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from bench.process import Failure, output_of
from bench.table import print_table

HERE = Path(__file__).resolve().parent
BUDGETS, MAKER = HERE / "instructions.json", HERE.parent / "tests/e2e/crowd.py"
SAMPLES, TOLERANCE = 100_000, 0.04
JOBS = [
    "report --stdio --no-children -g none -i flat.data",
    "script -i flat.data",
    "flame -o page.html -i flat.data",
    "report --stdio -i fp.data",
    "script -i fp.data",
    "export --format firefox -o profile.json -i fp.data",
    "script -F+srcline -i dwarf.data",
    "inject --convert-callchain -o unwound.data -i dwarf.data",
]
# The C library picks its string functions by the processor. This leaves it those that every x86-64 has.
FEATURES = "AVX512F AVX512VL AVX2 AVX AVX_Fast_Unaligned_Load SSE4_2 SSE4_1 SSSE3 BMI2 ERMS FSRM FMA"
PLAIN_LIBRARY = "GLIBC_TUNABLES=glibc.cpu.hwcaps=" + ",".join(f"-{name}" for name in FEATURES.split())


def toolchain() -> str:
    return " ".join(output_of(["cc", flag]).strip() for flag in ("-dumpmachine", "-dumpfullversion"))


def count(perfwick: Path, job: str, folder: Path) -> int:
    valgrind = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts".split()
    places = ["--symfs", "symfs"] + ([] if job.startswith("inject") else ["--kallsyms", "kallsyms"])
    # With more CPUs, how much `script` names ahead would depend on how fast symbols load.
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    output_of(["env", "-C", folder, PLAIN_LIBRARY, *one_cpu, *valgrind, perfwick, *job.split(), *places])
    return int(re.findall(r"^summary: (\d+)", (folder / "counts").read_text(), re.MULTILINE)[0])


def objection(counted: int, budget: int) -> str:
    """A budget that has become too generous would hide the next slowdown."""
    if counted > budget * (1 + TOLERANCE):
        return "SLOWER"
    return "FASTER" if counted < budget * (1 - 2 * TOLERANCE) else ""


def judge(counts: dict[str, int], budgets: dict[str, int]) -> None:
    if counts.keys() != budgets.keys():
        raise Failure("the jobs have changed; run it with --update")
    rows = [["", "instructions", "change", ""]]
    for job, counted in counts.items():
        rows.append(
            [job, f"{counted:,}", f"{counted / budgets[job] - 1:+.1%}", objection(counted, budgets[job])]
        )
    print_table(rows)
    if any(row[-1] for row in rows):
        raise Failure("the counts have moved; if that is meant, run it with --update and commit the file")


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m bench.instructions", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="as plain `make` leaves it (build)")
    parser.add_argument("--update", action="store_true", help="make the counts the new budgets")
    arguments = parser.parse_args()
    known = {} if arguments.update else json.loads(BUDGETS.read_text())
    if known and known["toolchain"] != toolchain():
        print(f"skipped: the budgets are for {known['toolchain']}, and this is {toolchain()}")
        return
    with tempfile.TemporaryDirectory(prefix="perfwick-bench-") as folder:
        output_of([sys.executable, MAKER, folder, str(SAMPLES)])
        counts = {job: count(arguments.build.resolve() / "perfwick", job, Path(folder)) for job in JOBS}
    if arguments.update:
        BUDGETS.write_text(json.dumps({"toolchain": toolchain(), "budgets": counts}, indent=1) + "\n")
    judge(counts, known.get("budgets", counts))


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"instructions: {error}")
