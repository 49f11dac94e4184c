"""Makes up what a kernel that defers would write to several rings, and keeps the truth about it."""

import functools
import random
from collections.abc import Callable
from typing import NamedTuple

from perfdata import Field
from perfdata_writer import Writer
from written import KERNEL_FUNCTIONS, Stack, WrittenCase

TIDS = range(7, 13)
CPUS = 3
ROUND = 400
USER_FUNCTIONS = ["heavy", "light", "work", "main", "plugin_work", "plugin_entry"]


class Truth(NamedTuple):
    tid: int
    stack: Stack
    has_record: bool


class Simulation:
    def __init__(self, case: WrittenCase, writer: Writer, seed: int) -> None:
        self.case, self.writer, self.random = case, writer, random.Random(seed)
        self.truths: dict[int, Truth] = {}  # by time
        self.rings: list[list[tuple[int, Callable[[], None]]]] = [[] for _ in range(CPUS)]
        self.entries = [0] * CPUS
        for tid in TIDS:
            self.now = tid
            for _ in range(40):
                self.enter_kernel(tid)
        self.drain()

    def tick(self, most: int = 4) -> int:
        """No two threads have a time in common."""
        self.now += len(TIDS) * self.random.randint(1, most)
        return self.now

    def add_samples(self, count: int, tid: int, cpu: int, cookie: int, truth: Truth) -> None:
        for _ in range(count):
            time, event = self.tick(), self.random.randrange(len(self.writer.events))
            kernel = self.random.sample(list(KERNEL_FUNCTIONS), self.random.randint(not truth.has_record, 2))
            stack = truth.stack._replace(kernel=kernel)
            self.truths[time] = truth._replace(stack=stack)
            add = functools.partial(self.case.add_waiting, self.writer, stack, time, cookie, tid, cpu, event)
            self.rings[cpu].append((time, add))

    def enter_kernel(self, tid: int) -> None:
        cpu = self.random.randrange(CPUS)
        self.entries[cpu] += 1
        cookie = (2 * self.entries[cpu] - 1) << 32 | cpu + 1
        stack = Stack([], self.random.choices(USER_FUNCTIONS, k=self.random.randint(1, 6)))
        truth = Truth(tid, stack, has_record=self.random.random() > 0.1)
        self.add_samples(self.random.choice((1, 1, 2, 9)), tid, cpu, cookie, truth)
        if self.random.random() < 0.3:  # it sleeps, and may wake on another CPU
            self.tick(ROUND)
            cpu = self.random.randrange(CPUS)
            self.add_samples(self.random.randrange(2), tid, cpu, cookie, truth)
        for number, event in enumerate(self.writer.events if truth.has_record else ()):
            frames = self.case.user_frames(stack, tid if Field.IP in event.fields else None)
            add = functools.partial(self.writer.deferred, tid, self.tick(1), cookie, frames, cpu, number)
            self.rings[cpu].append((self.now, add))
        self.add_samples(self.random.choice((0, 0, 0, 1, 2)), tid, cpu, cookie, truth)

    def drain(self) -> None:
        """Each round reads the rings one after the other, while they fill."""
        for ring in self.rings:
            ring.sort(key=lambda item: -item[0])
        now = 0
        while any(self.rings):
            for ring in self.rings:
                now += self.random.randrange(2 * ROUND // CPUS)
                while ring and ring[-1][0] <= now:
                    ring.pop()[1]()
            self.writer.end_round()

    def expected(self) -> dict[int, tuple[int, list[str]]]:
        return {
            time: (tid, stack.functions if has_record else stack.kernel)
            for time, (tid, stack, has_record) in self.truths.items()
        }
