"""Address spaces under a made-up kernel, which knows what lies at every page, and under the real one."""

import itertools
import random
import re
from dataclasses import dataclass, field

import perfdata
from harness import Case
from perfdata import Event, Field
from perfdata_writer import Form, Writer, id_slot, padded
from programs import SamplingCase, build
from samples import read_samples

PAGE, PAGES, BASE = 0x1000, 12, 0x40_0000
CPUS, PIDS = 3, range(10, 22)
STEP = 20_000_000  # nanoseconds between two things that happen
EXIT, FORK, IS_EXEC = 4, 7, 1 << 13
EVENT = Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD, ids=(1,))
UNKNOWN = ("[unknown]", 0)

Place = tuple[str, int]  # a file, and an offset in it


@dataclass
class Process:
    tids: list[int]
    pages: dict[int, Place] = field(default_factory=dict)
    is_untold: bool = False  # its start was lost, so its code may have no name, but never another one


class Kernel:
    def __init__(self, seed: int, form: Form, loses_forks: bool) -> None:
        self.random, self.loses_forks = random.Random(seed), loses_forks
        self.writer = Writer(form, EVENT)
        self.rings: list[list[bytes]] = [[] for _ in range(CPUS)]
        self.processes = {PIDS[0]: Process([PIDS[0]])}
        self.time = STEP
        self.allowed: dict[int, set[Place]] = {}  # by the time of a sample

    def write(self, kind: int, misc: int, body: bytes, pid: int, tid: int) -> None:
        self.time += STEP
        ids = self.writer.pack("IIQ", pid, tid, self.time)
        whole = body + ids + (self.writer.words(self.time) if kind == perfdata.SAMPLE else b"")
        self.random.choice(self.rings).append(self.writer.framed(kind, misc, whole))

    def drain(self) -> None:
        for ring in self.rings:
            self.writer.records += ring
            ring.clear()
        self.writer.end_round()

    def task(self, kind: int, pid: int, tid: int, parent: tuple[int, int]) -> None:
        self.write(kind, 0, self.writer.pack("4IQ", pid, parent[0], tid, parent[1], self.time), pid, tid)

    def free_id(self) -> int | None:
        used = {tid for pid, process in self.processes.items() for tid in (pid, *process.tids)}
        return self.random.choice([tid for tid in PIDS if tid not in used] or [None])

    def map(self, pid: int, tid: int) -> None:
        """Covers, splits or replaces what is there, as dlopen after dlclose and MAP_FIXED do."""
        first = self.random.randrange(PAGES)
        count, offset = self.random.randint(1, PAGES - first), self.random.randrange(4) * PAGE
        number = self.random.randrange(6)
        path, process = f"/nowhere/lib{number}", self.processes[pid]
        for page in range(first, first + count):
            process.pages[page] = (path, offset + (page - first) * PAGE)
        body = self.writer.pack("II3Q", pid, tid, BASE + first * PAGE, count * PAGE, offset)
        body += id_slot(bytes([number + 1]) * 20) + self.writer.pack("II", 5, 2)
        body += padded(path.encode() + b"\0")
        self.write(perfdata.MMAP2, perfdata.IN_USER | perfdata.HAS_BUILD_ID, body, pid, tid)

    def unmap(self, pid: int, _: int) -> None:
        """No record tells of it."""
        self.processes[pid].pages.pop(self.random.randrange(PAGES), None)

    def sample(self, pid: int, tid: int) -> None:
        process = self.processes[pid]
        if not process.pages:
            return
        page = self.random.choice(sorted(process.pages))
        self.write(perfdata.SAMPLE, perfdata.IN_USER, self.writer.words(BASE + page * PAGE), pid, tid)
        self.allowed[self.time] = {process.pages[page], *([UNKNOWN] if process.is_untold else [])}

    def fork(self, pid: int, tid: int) -> None:
        child, parent = self.free_id(), self.processes[pid]
        if child is None:
            return
        process = self.processes[child] = Process([child], dict(parent.pages), parent.is_untold)
        if self.loses_forks and self.random.random() < 0.4:
            process.is_untold = True
        else:
            self.task(FORK, child, child, (pid, tid))

    def clone(self, pid: int, tid: int) -> None:
        if (child := self.free_id()) is not None:
            self.processes[pid].tids.append(child)
            self.task(FORK, pid, child, (pid, tid))

    def exec(self, pid: int, tid: int) -> None:
        """The other threads end, the first among them, and the caller takes that one's id."""
        for other in self.processes[pid].tids:
            if other != tid:
                self.task(EXIT, pid, other, (1, 1))
        self.processes[pid] = Process([pid])
        self.write(perfdata.COMM, IS_EXEC, self.writer.pack("II", pid, pid) + padded(b"new\0"), pid, pid)
        self.map(pid, pid)

    def exit(self, pid: int, tid: int) -> None:
        """The first thread may end before the others."""
        tids = self.processes[pid].tids
        if len(self.processes) == 1 and len(tids) == 1:
            return
        tids.remove(tid)
        self.task(EXIT, pid, tid, (1, 1))
        if not tids:
            del self.processes[pid]

    def run(self, steps: int) -> bytes:
        actions = [self.sample] * 10 + [self.map, self.exit] * 3 + [self.fork] * 2
        actions += [self.unmap, self.clone, self.exec]
        for _ in range(steps):
            pid = self.random.choice(sorted(self.processes))
            self.random.choice(actions)(pid, self.random.choice(self.processes[pid].tids))
            if self.random.random() < 0.03:
                self.drain()
        self.drain()
        return bytes(self.writer)


class AddressSpaces(Case):
    def check(self, loses_forks: bool) -> None:
        for seed in range(12):
            kernel = Kernel(seed, Form("<>"[seed % 2], is_pipe=seed % 3 == 0), loses_forks)
            (self.folder / "perf.data").write_bytes(kernel.run(3000))
            lines = self.wick("script", "-F", "period,ip,dso,dsoff").out
            found = re.findall(r"^ *(\d+) +\w+ \((\S+?)(?:\+0x(\w+))?\)$", lines, re.MULTILINE)
            self.assertEqual([int(time) for time, *_ in found], sorted(kernel.allowed))
            self.assertGreater(len(found), 1000)
            for time, path, offset in found:
                place = UNKNOWN if path == UNKNOWN[0] else (path, int(offset or "0", 16))
                self.assertIn(place, kernel.allowed[int(time)], f"seed {seed}, time {time}")

    def test_every_sample_is_in_the_file_that_was_there(self) -> None:
        self.check(loses_forks=False)

    def test_a_process_whose_fork_was_lost_gets_nothing_from_the_last_one_with_its_pid(self) -> None:
        self.check(loses_forks=True)


class RealKernel(SamplingCase):
    def test_moved_and_covered_code_vfork_and_exec_from_a_second_thread(self) -> None:
        """Both programs are linked at one address."""
        first = build("successions.c", "-no-pie", "-fno-toplevel-reorder")
        self.wick("record", "-e", "cpu-clock:u", "--", first, build("shares.c", "-no-pie"))
        samples = read_samples(self)
        parent = samples[0].pid
        phases = {
            ("old_code", str(first)): "old",
            ("[unknown]", "[unknown]"): "moved",
            ("[unknown]", f"/tmp/perf-{parent}.map"): "covered",
            ("heavy", str(build("shares.c", "-no-pie"))): "new",
        }
        steps = [(s.pid == parent, phases[s.frames[0][1:]]) for s in samples if s.frames[0][1:] in phases]
        self.assertEqual(
            [step for step, _ in itertools.groupby(steps)],
            [(True, "old"), (True, "moved"), (True, "covered"), (False, "new"), (True, "new")],
        )
