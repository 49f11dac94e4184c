"""Plays the kernel and the hardware for a recorder that has workloads/tracing_kernel.c preloaded."""

import mmap
import os
import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from attrs import Attr, printed_attrs
from harness import FIXTURES, PERFWICK, Case, Job, Result, Word, new_perf, old_perf, tool, wait_until
from programs import build

PT = FIXTURES / "intel-pt"
WORK, WORK_ID = PT / "symfs/bin/work", "fa82fba37cf2e1839a76893f0cefce2a98e3de32"
TRUTH = (PT / "truth/work.ips").read_text().split()
PAGE = 4096
DISABLED, ENABLE_ON_EXEC, MMAP2, TEXT_POKE = 1, 1 << 12, 1 << 23, 1 << 33
DATA_HEAD, DATA_TAIL, AUX_HEAD, AUX_TAIL, TRUE_HEAD = 1024, 1032, 1056, 1064, 4088
TRUNCATED, PARTIAL = 1, 4
FIRST_TSC, TICKS_A_RUN = 1 << 40, 1 << 16


def environment(folder: Path) -> dict[str, str]:
    """The state goes into the folder, which is made."""
    shutil.copytree(PT / "mock-sysfs", folder / "sys")
    pmu = folder / "sys/bus/event_source/devices/intel_pt"
    (pmu / "tsc_art_ratio").write_text("160:2\n")
    (pmu / "max_nonturbo_ratio").write_text("20\n")
    return {
        "LD_PRELOAD": str(build("tracing_kernel.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE")),
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
        "SYSFS_PATH": str(folder / "sys"),
        "TRACING_KERNEL": str(folder),
    }


def readers() -> list[Word]:
    return [PERFWICK, old_perf(), *([new_perf()] if os.environ.get("PERFWICK_NEW_PERF") else [])]


def run_of_work(number: int) -> bytes:
    """The trace of the stepped program, as if it had run so many times before. Only TSC packets match."""

    def later(found: re.Match[bytes]) -> bytes:
        return b"\x19" + found[1] + number.to_bytes(3, "little") + b"\x01\x00"

    return re.sub(b"\x19(..)\x00\x00\x00\x01\x00", later, (PT / "raw/basic.pt").read_bytes(), flags=re.S)


def padded(text: str) -> bytes:
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


@dataclass
class Event:
    id: int
    type: int
    pid: int
    cpu: int
    sample_type: int
    flags: int
    is_enabled: bool
    ring: int = 0


class Ring:
    """One CPU's or thread's records and trace."""

    def __init__(self, kernel: "Kernel", owner: int, data_size: int, size: int, overwrites: bool) -> None:
        self.kernel, self.owner = kernel, owner
        self.data_size, self.size, self.overwrites = data_size, size, overwrites
        with open(kernel.folder / f"ring-{owner}", "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.words = memoryview(self.memory).cast("Q")
        self.pid, self.head = kernel.events()[owner].pid, 0
        self.pid = self.pid if self.pid > 0 else 4242

    def copy_in(self, start: int, size: int, at: int, data: bytes) -> None:
        for i, byte in enumerate(data):
            self.memory[start + (at + i) % size] = byte

    def record(self, kind: int, misc: int, body: bytes, flag: int = 0) -> None:
        """From the first event that has the flag. Each is a tick later than the one before."""
        events = self.kernel.events().values()
        event = next(event for event in events if event.ring == self.owner and event.flags & flag == flag)
        self.kernel.tsc += 2
        body += struct.pack("<II", self.pid, self.pid)
        for bit, value in (4, 10**9 + self.kernel.tsc // 2), (128, event.cpu), (1 << 16, event.id):
            body += struct.pack("<Q", value) if event.sample_type & bit else b""
        head = self.words[DATA_HEAD // 8]
        self.copy_in(PAGE, self.data_size, head, struct.pack("<IHH", kind, misc, 8 + len(body)) + body)
        self.words[DATA_HEAD // 8] = head + 8 + len(body)

    def map(self, start: int, size: int, path: Word) -> None:
        """The times here are made up, and may lie before a file was written: only its ID can vouch for it."""
        exists = os.path.exists(path)
        is_work = exists and Path(path).read_bytes() == WORK.read_bytes()
        if is_work:
            identity = struct.pack("<I20s", 20, bytes.fromhex(WORK_ID))
        else:
            identity = struct.pack("<QQQ", 0, os.stat(path).st_ino if exists else 0, 0)
        body = struct.pack("<IIQQQ24sII", self.pid, self.pid, start, size, 0, identity, 5, 2)
        self.record(10, 2 | is_work << 14, body + padded(str(path)), MMAP2)

    def start_work(self, path: Path = WORK) -> None:
        ids = struct.pack("<II", self.pid, self.pid)
        self.record(3, 1 << 13, ids + padded("work"), MMAP2)
        self.map(0x400000, PAGE, path)
        self.record(12, 0, ids)

    def end_work(self) -> None:
        self.record(4, 0, struct.pack("<IIIIQ", self.pid, 1, self.pid, 1, 0), MMAP2)

    def is_enabled(self) -> bool:
        return self.kernel.events()[self.owner].is_enabled

    def trace(self, data: bytes, publishes: bool = False) -> None:
        assert self.is_enabled()
        assert self.overwrites or self.head + len(data) - self.words[AUX_TAIL // 8] <= self.size
        self.copy_in(PAGE + self.data_size, self.size, self.head, data)
        self.head += len(data)
        self.words[TRUE_HEAD // 8] = self.head % self.size if self.overwrites else self.head
        if publishes:
            self.publish()

    def publish(self) -> None:
        self.words[AUX_HEAD // 8] = self.words[TRUE_HEAD // 8]

    def run(self, count: int) -> None:
        """The hardware keeps what it has written to itself, until it is stopped or made to publish."""
        for _ in range(count):
            number = -((FIRST_TSC - self.kernel.tsc) // TICKS_A_RUN)
            self.trace(run_of_work(number))
            self.kernel.tsc = FIRST_TSC + number * TICKS_A_RUN + TICKS_A_RUN // 2

    def tell(self, flags: int) -> None:
        self.record(11, 0, struct.pack("<QQQ", 0, self.head, flags))

    def stall(self) -> None:
        with open(self.kernel.folder / "log", "a") as log:
            log.write(f"disable {self.owner}\n")

    def overflow(self) -> None:
        self.stall()
        self.tell(TRUNCATED)
        self.publish()

    def wait_until_read(self) -> None:
        wait_until(lambda: self.words[DATA_TAIL // 8] == self.words[DATA_HEAD // 8], "the records are read")

    def wait_until_drained(self) -> None:
        self.publish()
        wait_until(lambda: self.words[AUX_TAIL // 8] == self.head, "the tail is stored")


class Kernel:
    def __init__(self, folder: Path) -> None:
        self.folder, self.env, self.tsc = folder, environment(folder), FIRST_TSC - 1000

    def log(self, *verbs: str) -> list[tuple[str, list[int]]]:
        lines = [line.split() for line in (self.folder / "log").read_text().split("\n")[:-1]]
        return [(verb, [int(word) for word in rest]) for verb, *rest in lines if verb in verbs]

    def events(self) -> dict[int, Event]:
        events = {}
        for verb, (id, *rest) in self.log("open", "enable", "disable", "map", "output"):
            if verb == "open":
                events[id] = Event(id, *rest, rest[-1] & (DISABLED | ENABLE_ON_EXEC) != DISABLED)
            elif verb in ("map", "output"):
                events[id].ring = id if verb == "map" else rest[0]
            else:
                events[id].is_enabled = verb == "enable"
        return events

    def rings(self) -> list[Ring]:
        sizes = {id: size - PAGE for _, (id, size, _) in self.log("map")}
        return [Ring(self, id, sizes[id], size, bool(flag)) for _, (id, size, flag) in self.log("trace")]


def words_of(line: str) -> list[str]:
    return line.replace("PID", str(os.getpid())).split()


def ask_perf(perf: str, kernel: Kernel, line: str) -> list[Attr]:
    """perf sets up a trace only on an Intel CPU, which is what valgrind pretends to be."""
    (kernel.folder / "proc").mkdir(exist_ok=True)
    (kernel.folder / "proc/kcore").touch()
    shutil.rmtree(kernel.folder / "folder", ignore_errors=True)
    # It gives up as soon as its events are open, since it can neither write nor copy the kernel.
    words = ["-vv", "--no-bpf-event", "-o", "folder" if "--kcore" in line else "/dev/full", *words_of(line)]
    valgrind = [tool("valgrind"), "-q", "--tool=none", "--trace-children=yes"]
    job = Job([*valgrind, perf, "record", *words, "true"], kernel.folder, env=kernel.env)
    return printed_attrs(job.finish().err)


class TracingCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.kernel = Kernel(self.folder / "kernel")

    def begin(self, *words: Word, **options) -> list[Ring]:
        """Starts a recorder, and returns once it takes commands."""
        (self.kernel.folder / "log").write_text("")
        for file in self.kernel.folder.glob("ring-*"):
            file.unlink()
        (theirs, self.commands), (self.answers, answered) = os.pipe(), os.pipe()
        control = ["--control", f"fd:{theirs},{answered}"]
        options |= {"env": self.kernel.env, "pass_fds": (theirs, answered)}
        self.recorder: Job = self.start(PERFWICK, "record", *control, *words, "--", "sleep", 300, **options)
        os.close(theirs)
        os.close(answered)
        self.addCleanup(os.close, self.commands)
        self.addCleanup(os.close, self.answers)
        self.say("ping")
        return self.kernel.rings()

    def say(self, command: str) -> None:
        os.write(self.commands, command.encode() + b"\n")
        self.assertIn(b"ack", os.read(self.answers, 64), self.recorder.printed()[1])

    def end(self) -> Result:
        self.say("stop")
        result = self.recorder.finish()
        self.assertIn("perfwick: wrote", result.err)
        return result

    def record(self, *words: Word) -> Result:
        """Records a command that ends at once. It may fail."""
        return self.attempt("record", *words, "--", "true", env=self.kernel.env)
