"""Runs perfwick and the tools that judge it, in a folder of the test's own."""

import atexit
import functools
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PERFWICK = Path(os.environ["PERFWICK"])
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"

# Only a guard against hanging: no test depends on how long anything takes.
PATIENCE = 120
SANITIZER_STATUS = 86
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")

Word = str | int | Path


class Result(NamedTuple):
    status: int  # minus the signal's number after death by a signal
    data: bytes
    err: str

    @property
    def out(self) -> str:
        return self.data.decode(errors="replace")


@functools.cache
def common_folder() -> Path:
    """Holds what tests share. Every user can read it."""
    folder = Path(tempfile.mkdtemp(prefix="perfwick-")).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder)
    return folder


def tool(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise unittest.SkipTest(f"{name} is not installed")
    return path


def old_perf() -> str:
    return tool("perf")


def new_perf() -> str:
    if not os.environ.get("PERFWICK_NEW_PERF"):
        raise unittest.SkipTest("PERFWICK_NEW_PERF does not name perf 7.3")
    return os.path.abspath(os.environ["PERFWICK_NEW_PERF"])


def wait_until(is_true: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_true():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.005)


def default_signals() -> None:
    """A shell makes its background jobs ignore SIGINT, and children would inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


class Job:
    """A process in a group of its own. Its output goes to files, since perf treats pipes specially."""

    def __init__(self, words: Sequence[Word], folder: Path, **options: Any) -> None:
        self.stdout, self.stderr = tempfile.TemporaryFile("a+b"), tempfile.TemporaryFile("a+b")
        # With this HOME, neither perf nor perfwick sees the user's settings or cached binaries.
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C",
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"print_stacktrace=1:exitcode={SANITIZER_STATUS}",
        } | options.pop("env", {})
        options = {"stdin": subprocess.DEVNULL, "stdout": self.stdout, "stderr": self.stderr, **options}
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            [str(word) for word in words],
            cwd=folder,
            env=environment,
            start_new_session=True,
            preexec_fn=default_signals,
            **options,
        )
        self.pid = self.process.pid

    def printed(self) -> tuple[bytes, str]:
        out, err = (os.pread(f.fileno(), os.fstat(f.fileno()).st_size, 0) for f in (self.stdout, self.stderr))
        return out, err.decode(errors="replace")

    def wait_for(self, text: str) -> None:
        def has_printed() -> bool:
            has_ended = self.process.poll() is not None
            out, err = self.printed()
            found = text.encode() in out or text in err
            if has_ended and not found:
                raise AssertionError(f"ended without printing {text!r}:\n{err}")
            return found

        wait_until(has_printed, f"{text!r} is printed")

    def finish(self) -> Result:
        try:
            wait_until(lambda: self.process.poll() is not None, f"{self.process.args!r} ends")
            result = Result(self.process.returncode, *self.printed())
        finally:
            self.close()
        if result.status == SANITIZER_STATUS or SANITIZER_REPORT.search(result.err):
            raise AssertionError(f"a sanitizer objects to {self.process.args!r}:\n{result.err}")
        return result

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
        for stream in (self.stdout, self.stderr, self.process.stdin, self.process.stdout):
            if stream:
                stream.close()


def succeed(words: Sequence[Word], folder: Path, **options: Any) -> Result:
    result = Job(words, folder, **options).finish()
    if result.status:
        raise AssertionError(f"{' '.join(map(str, words))} ended with {result.status}:\n{result.err}")
    return result


class Case(unittest.TestCase):
    maxDiff = 4000

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=common_folder()))
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, *words: Word, **options: Any) -> Job:
        job = Job(words, self.folder, **options)
        self.addCleanup(job.close)
        return job

    def call(self, *words: Word, **options: Any) -> Result:
        """Runs a program that must succeed."""
        return succeed(words, self.folder, **options)

    def wick(self, *words: Word, **options: Any) -> Result:
        """Runs perfwick, which must succeed."""
        return self.call(PERFWICK, *words, **options)

    def attempt(self, *words: Word, **options: Any) -> Result:
        """Runs perfwick, which may fail."""
        return self.start(PERFWICK, *words, **options).finish()

    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.name != ".debug")

    def assert_refused(self, result: Result, cause: str) -> None:
        """A failure is an exit status and one line that gives the cause. A caret may point at the place."""
        self.assertGreater(result.status, 0, result.err)
        self.assertRegex(result.err, rf"\Aperfwick: [^\n]*({cause})[^\n]*\n( {{4}}.*\n +\^~*\n)?\Z")
