"""Runs commands with a time limit, and with no cache, configuration or symbol server to help them."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import IO, NamedTuple

Command = Sequence[str | Path]

# For runs that are not being timed, and only so that a hang ends.
PATIENT_LIMIT = 900.0


class Failure(Exception):
    """Something that stops a case, in words for the user."""


class TimedOut(Failure):
    pass


class Cost(NamedTuple):
    seconds: float
    peak_mib: float
    cpu_seconds: float


def environment(home: str) -> dict[str, str]:
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": home,
        "TMPDIR": home,
        "LC_ALL": "C",
        "DEBUGINFOD_URLS": "",
        "PERF_CONFIG": os.devnull,
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@contextmanager
def running(command: Command, limit: float, stdout: int) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts the command in a new, empty home folder. On leaving, waits for it and raises if it failed."""
    with tempfile.TemporaryDirectory(prefix="perfwick-bench-") as home, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=errors,
                cwd=home,
                env=environment(home),
                start_new_session=True,  # so that its helpers, such as addr2line, can be ended with it
            )
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

        # Popen.wait's own timeout polls, which would blur short times.
        timer = threading.Timer(limit, kill)
        deadline = time.monotonic() + limit
        timer.start()
        with child:
            try:
                yield child
                child.wait()
            finally:
                timer.cancel()
                if child.returncode is None:
                    kill()

        if child.returncode:
            words = shlex.join(map(str, command))
            if time.monotonic() >= deadline:
                raise TimedOut(f"{words} did not finish in {limit:g} s")
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            raise Failure(f"{words} ended with status {child.returncode}: {said}")


@contextmanager
def streaming(command: Command) -> Iterator[IO[bytes]]:
    """Yields the command's output, which the caller must read to its end."""
    with running(command, PATIENT_LIMIT, subprocess.PIPE) as child:
        assert child.stdout
        yield child.stdout


def output_of(command: Command) -> str:
    with streaming(command) as stream:
        return stream.read().decode(errors="replace")


def measure(command: Command, limit: float) -> Cost:
    """Times one run with its output discarded. The memory is that of its largest process."""
    # Linux carries a process's peak across exec, so a direct child would report at least this
    # interpreter's size. GNU time is small.
    with tempfile.NamedTemporaryFile("r") as used:
        timed: Command = ["time", "--format=%M %U %S", f"--output={used.name}", *command]
        start = time.perf_counter()
        with running(timed, limit, subprocess.DEVNULL) as child:
            child.wait()
            seconds = time.perf_counter() - start
        peak, user, system = map(float, used.read().split())
        return Cost(seconds, peak / 1024, user + system)


def typical(runs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    seconds, peaks, cpu_seconds = zip(*runs)
    return Cost(median(seconds), max(peaks), median(cpu_seconds))
