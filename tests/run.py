#!/usr/bin/env python3
"""Runs the unit, fuzz and end-to-end tests of a build, and counts what passed, failed and was skipped.

Two variables bring in more tests: PERFWICK_NEW_PERF names perf 7.3, and PERFWICK_CORPUS names a folder
of public recordings with a manifest.tsv.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

PROGRAM_TIMEOUT = 600
TAP_PLAN = re.compile(r"1\.\.(\d+)")
TAP_RESULT = re.compile(r"(ok|not ok) \d+ (- |# SKIP )(\S+)(.*)")


class Outcome(NamedTuple):
    name: str
    verdict: Literal["passed", "failed", "skipped"]
    detail: str = ""


def run_program(path: Path) -> tuple[str, str]:
    """Returns all that the program printed, and what was wrong with its end, if anything."""
    try:
        done = subprocess.run(
            [path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"CMOCKA_MESSAGE_OUTPUT": "TAP"},
            timeout=PROGRAM_TIMEOUT,
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        return (late.output or b"").decode(errors="replace"), f"still running after {PROGRAM_TIMEOUT} s"
    output, status = done.stdout.decode(errors="replace"), done.returncode
    if status < 0:
        return output, f"killed by signal {-status}"
    return output, f"exit status {status}" if status else ""


def run_unit(name: str, path: Path) -> list[Outcome]:
    output, fault = run_program(path)
    outcomes: list[Outcome] = []
    planned, reason = 0, None
    for line in output.splitlines():
        if plan := TAP_PLAN.fullmatch(line):
            planned += int(plan[1])
        elif line.startswith("# skip: "):
            reason = line.removeprefix("# skip: ")
        elif result := TAP_RESULT.fullmatch(line):
            case = f"{name}.{result[3]}"
            # Some versions of cmocka print "not ok" for a skip.
            if "SKIP" in result[2] + result[4]:
                outcomes.append(Outcome(case, "skipped", reason or "no reason given"))
            else:
                outcomes.append(Outcome(case, "passed" if result[1] == "ok" else "failed", output))
            reason = None
    if not outcomes or len(outcomes) < planned:
        fault = f"{len(outcomes)} of {planned} tests ran; {fault or 'exit status 0'}"
    elif any(outcome.verdict == "failed" for outcome in outcomes):
        fault = ""
    return outcomes + [Outcome(name, "failed", output + fault)] if fault else outcomes


def run_fuzz(name: str, path: Path) -> list[Outcome]:
    output, fault = run_program(path)
    return [Outcome(name, "failed" if fault else "passed", output + fault)]


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases_of(test)
        else:
            yield test


def run_case(name: str, case: unittest.TestCase) -> list[Outcome]:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    if not result.wasSuccessful():
        faults = result.errors + result.failures
        return [Outcome(name, "failed", "\n".join(f"{test}\n{trace}" for test, trace in faults))]
    return [Outcome(name, "skipped", result.skipped[0][1]) if result.skipped else Outcome(name, "passed")]


def find_tests(build: Path) -> Iterator[tuple[str, Callable[[], list[Outcome]]]]:
    for path in sorted(build.glob("tests/unit/*_test")):
        yield (name := f"unit/{path.name}"), partial(run_unit, name, path)
    for path in sorted(build.glob("tests/fuzz/*_fuzz")):
        yield (name := f"fuzz/{path.name}"), partial(run_fuzz, name, path)
    os.environ["PERFWICK"] = str(build / "perfwick")
    sys.dont_write_bytecode = True
    for case in cases_of(unittest.defaultTestLoader.discover(str(Path(__file__).resolve().parent / "e2e"))):
        yield (name := f"e2e/{case.id()}"), partial(run_case, name, case)


def run_all(build: Path, filters: list[str]) -> Iterator[Outcome]:
    tests = list(find_tests(build))
    for word in filters:
        if not any(word in name for name, _ in tests):
            yield Outcome(word, "failed", "no test has this in its name")
    for name, run in tests:
        if not filters or any(word in name for word in filters):
            yield from run()


def emulate(build: Path, emulator: str) -> Path:
    """Makes a folder like the build's, whose programs are scripts that run the real ones in the emulator."""
    folder = build / "emulated"
    shutil.rmtree(folder, ignore_errors=True)
    for program in [build / "perfwick", *build.glob("tests/unit/*_test"), *build.glob("tests/fuzz/*_fuzz")]:
        script = folder / program.relative_to(build)
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f'#!/bin/sh\nexec {emulator} {shlex.quote(str(program))} "$@"\n')
        script.chmod(0o755)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("filters", nargs="*", help="only names that hold one of these, such as unit/")
    parser.add_argument("--emulator", help="the command that runs a cross build's programs")
    arguments = parser.parse_args()
    if not (arguments.build / "perfwick").is_file():
        parser.error(f"{arguments.build} holds no perfwick; build it first")

    build = arguments.build.resolve()
    if arguments.emulator:
        build = emulate(build, arguments.emulator)
    outcomes = []
    for outcome in run_all(build, arguments.filters):
        outcomes.append(outcome)
        if outcome.verdict == "failed":
            print(f"\nFAILED {outcome.name}\n{outcome.detail.rstrip()}", flush=True)
        else:
            print("." if outcome.verdict == "passed" else "s", end="", flush=True)
    print()
    passed, failed, skipped = (
        [outcome for outcome in outcomes if outcome.verdict == verdict]
        for verdict in ("passed", "failed", "skipped")
    )
    for outcome in skipped:
        print(f"skipped {outcome.name}: {outcome.detail}")
    for outcome in failed:
        print(f"failed {outcome.name}")
    print(f"{len(passed)} passed, {len(failed)} failed, {len(skipped)} skipped")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
