"""Samples find their deferred records, in recordings from a writer that shares no code with perfwick."""

import itertools
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import perfdata
from deferrals import TIDS, Simulation
from harness import PERFWICK
from perfdata import Entry, Field
from perfdata_writer import FORMS, ORDERS, Form, Writer
from written import BY_ID, CLASSIC, SPAN, STACKS, USUAL, Stack, WrittenCase, deferring

IN_USER, IN_KERNEL, OTHER = STACKS[0], STACKS[1], STACKS[4]
COOKIE, NEXT_COOKIE = 1 << 32 | 1, 3 << 32 | 1
MIB = 1 << 20


class Pairing(WrittenCase):
    def writers(self) -> Iterator[Writer]:
        for form, event in zip(ORDERS, (BY_ID, CLASSIC)):
            yield self.begin(form, deferring(event), tids=(7, 8), maps=event == CLASSIC)

    def add_record(
        self, writer: Writer, stack: Stack, time: int, cookie: int, tid: int = 7, cpu: int = 0
    ) -> None:
        frames = self.user_frames(stack, tid if Field.IP in writer.events[0].fields else None)
        writer.deferred(tid, time, cookie, frames, cpu)

    def assert_read(self, writer: Writer, *stacks: Stack) -> None:
        self.save(writer)
        self.assertEqual(self.functions(), [stack.functions for stack in stacks], writer.form)

    def test_every_form_with_and_without_the_misc_bit(self) -> None:
        for form, tid in itertools.product(FORMS, (None, 7)):
            with self.subTest(form=form, addresses=bool(tid)):
                writer = self.begin(form, deferring(BY_ID), maps=bool(tid))
                for time, cookie, stack in ((10, COOKIE, IN_USER), (20, NEXT_COOKIE, IN_KERNEL)):
                    self.add_waiting(writer, stack, time, cookie)
                    writer.deferred(7, time + 1, cookie, self.user_frames(stack, tid))
                self.assert_read(writer, IN_USER, IN_KERNEL)
                self.assertEqual(self.functions("-G"), [["heavy"], ["fault"]])

    def test_the_record_supplies_an_ip_without_a_chain(self) -> None:
        for form in FORMS[::3]:
            writer = self.begin(form, deferring(BY_ID._replace(fields=USUAL | Field.ID_IP)))
            self.add_waiting(writer, IN_USER, 10, COOKIE)
            self.add_waiting(writer, IN_KERNEL, 11, COOKIE)
            writer.deferred(7, 12, COOKIE, self.user_frames(IN_USER)[:1])
            self.assert_read(writer, Stack([], ["heavy"]), Stack(["fault"], []))

    def test_a_record_in_a_ring_that_is_read_first(self) -> None:
        for writer in self.writers():
            self.add_record(writer, IN_KERNEL, 20, COOKIE, cpu=0)
            writer.end_round()
            self.add_waiting(writer, IN_KERNEL, 10, COOKIE, cpu=1)
            self.assert_read(writer, IN_KERNEL)

    def test_a_sample_after_its_record(self) -> None:
        for writer in self.writers():
            self.add_record(writer, IN_KERNEL, 10, COOKIE)
            for _ in range(3):
                writer.end_round()
            self.add_waiting(writer, IN_KERNEL, 20, COOKIE)
            self.assert_read(writer, IN_KERNEL)

    def test_many_samples_to_one_record(self) -> None:
        for writer in self.writers():
            for time in range(1, 501):
                self.add_waiting(writer, IN_KERNEL, time, COOKIE)
                if time % 100 == 0:
                    writer.end_round()
            self.add_record(writer, IN_KERNEL, 501, COOKIE)
            self.assert_read(writer, *[IN_KERNEL] * 500)

    def test_a_record_rounds_later_finds_the_name_of_that_time(self) -> None:
        for writer in self.writers():
            self.add_waiting(writer, IN_KERNEL, 10, COOKIE)
            for time in range(20, 70, 10):
                self.add_waiting(writer, OTHER, time, time << 32 | 2, tid=8)
                self.add_record(writer, OTHER, time + 1, time << 32 | 2, tid=8)
                writer.name(7, "renamed", time + 2)
                writer.end_round()
            self.add_record(writer, IN_KERNEL, 100, COOKIE)
            self.save(writer)
            found = [(sample.comm, sample.functions) for sample in self.read() if sample.tid == 7]
            self.assertEqual(found, [("task7", IN_KERNEL.functions)])

    def test_a_record_that_never_comes(self) -> None:
        for writer in self.writers():
            self.add_waiting(writer, IN_KERNEL, 10, COOKIE)
            self.add_record(writer, IN_USER, 11, COOKIE, tid=8)
            self.add_waiting(writer, OTHER, 20, NEXT_COOKIE)
            self.add_record(writer, OTHER, 21, NEXT_COOKIE)
            self.add_waiting(writer, IN_KERNEL, 30, 5 << 32 | 1)
            bare = IN_KERNEL._replace(user=[])
            self.assert_read(writer, bare, OTHER, bare)
            self.assertRegex(self.wick("script").err, r"\b2 samples|66.7%")

    def test_two_events_each_get_a_copy(self) -> None:
        """The copy for an event without chains has one frame, and must not cut the other's stack."""
        for fields, order, rounds in itertools.product((BY_ID.fields, USUAL | Field.ID_IP), (1, -1), (0, 3)):
            with self.subTest(fields=fields, order=order, rounds=rounds):
                second = BY_ID._replace(fields=fields, config=1, ids=(21,))
                writer = self.begin(Form(), deferring(BY_ID), deferring(second))
                depths = [None, None if Field.ID_CHAIN in fields else 1]
                for event in (0, 1):
                    self.add_waiting(writer, IN_USER, 10 + event, COOKIE, event=event)
                for time in range(20, 20 + rounds):
                    writer.name(8, "other", time)
                    writer.end_round()
                for time, event in enumerate((0, 1)[::order], 30):
                    writer.deferred(7, time, COOKIE, self.user_frames(IN_USER)[: depths[event]], event=event)
                self.add_waiting(writer, IN_USER, 40, COOKIE)
                self.assert_read(writer, IN_USER, Stack([], IN_USER.user[: depths[1]]), IN_USER)

    def test_the_record_that_ends_an_exec_is_read_in_the_new_program(self) -> None:
        for copies in (1, 2):
            events = [deferring(CLASSIC), deferring(CLASSIC._replace(config=1, ids=(21,)))][:copies]
            writer, program = self.begin(Form(), *events), self.binaries[0]
            self.add_waiting(writer, OTHER, 10, COOKIE)
            writer.name(7, "new", 11, perfdata.BY_EXEC)
            writer.map(7, self.base(7, 0), SPAN, str(program.path), program.build_id, 12)
            for event in range(copies):
                writer.deferred(7, 13 + event, COOKIE, self.user_frames(OTHER, 7), event=event)
            self.assert_read(writer, OTHER)

    def test_not_merging(self) -> None:
        for writer in self.writers():
            self.add_waiting(writer, IN_KERNEL, 10, COOKIE)
            self.add_record(writer, IN_KERNEL, 11, COOKIE)
            self.save(writer)
            words = [
                "--no-merge-callchains",
                "-F",
                "tid,ip,sym",
                "--symbol-path",
                "tree",
                "--kallsyms",
                "kallsyms",
            ]
            printed = self.wick("script", "--no-inline", *words).out
            self.assertEqual(
                re.findall(r"(?m)^\t *[0-9a-f]+ (\S+)", printed),
                [*IN_KERNEL.kernel, "(cookie)", *IN_KERNEL.user],
            )
            self.assertEqual(printed.count(f"{COOKIE:x}"), 2)


class Simulated(WrittenCase):
    def test_merging_across_rings(self) -> None:
        for seed, form in enumerate(FORMS):
            with self.subTest(seed=seed, form=form):
                event = deferring(CLASSIC if seed % 3 == 0 else BY_ID)
                events = [event, event._replace(config=1, ids=(21, 22, 23))][: 1 + seed // 2 % 2]
                writer = self.begin(form, *events, tids=TIDS, maps=seed % 3 == 0)
                expected = Simulation(self, writer, seed).expected()
                self.save(writer)
                samples = self.read()
                self.assertEqual(len(samples), len(expected))
                self.assertEqual({s.period: (s.tid, s.functions) for s in samples}, expected)
                for tid in TIDS:
                    times = [sample.period for sample in samples if sample.tid == tid]
                    self.assertEqual(times, sorted(times))


class Memory(WrittenCase):
    def test_records_that_never_come_cost_little(self) -> None:
        if b"__asan_init" in PERFWICK.read_bytes():
            self.skipTest("the sanitizers hold on to freed memory")
        writer = self.begin(Form(is_pipe=True), deferring(BY_ID))
        start = bytes(writer)
        chain = self.kernel_part(IN_KERNEL) * 300 + [perfdata.USER_DEFERRED, Entry(COOKIE)]
        writer.records.clear()
        for tid in range(1, 33):
            writer.sample(tid, 10, chain[1], chain)
        writer.end_round()
        one_round = b"".join(writer.records)
        for words in ("report --stats", "inject --convert-callchain -o /dev/null"):
            with self.subTest(words):
                reader = self.start(PERFWICK, *words.split(), "-i", "-", stdin=subprocess.PIPE)
                assert reader.process.stdin
                with reader.process.stdin as pipe:
                    pipe.write(start)
                    for _ in range(400 * MIB // len(one_round)):
                        pipe.write(one_round)
                    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{reader.pid}/status").read_text())
                self.assertEqual(reader.finish().status, 0)
                assert peak
                self.assertLess(int(peak[1]) * 1024, 150 * MIB)
