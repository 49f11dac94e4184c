"""What inject makes of the test writer's recordings is, byte for byte, what that writer would write."""

import itertools

import perfdata
from deferrals import TIDS, Simulation
from perfdata import Entry, Event, Field
from perfdata_reader import Recording
from perfdata_writer import FORMS, ORDERS, Form, Writer
from programs import build
from readelf import describe
from written import BY_ID, CLASSIC, SPAN, STACKS, USUAL, WrittenCase, deferring, with_every_field

EXPECTED = [stack.functions for stack in STACKS]
NO_ID = "-Wl,--build-id=none"
COOKIE = 1 << 32 | 1


class Layout(WrittenCase):
    def inject(self, writer: Writer, *flags: str) -> Recording:
        """A pipe stays a pipe. The result is in perf.data."""
        self.save(writer, "input.data")
        output = "-" if writer.form.is_pipe else "perf.data"
        result = self.wick("inject", *flags, "--symbol-path", "tree", "-i", "input.data", "-o", output)
        if writer.form.is_pipe:
            (self.folder / "perf.data").write_bytes(result.data)
        recording = Recording(self.folder / "perf.data")
        self.assertEqual((recording.order, recording.is_pipe), writer.form[:2])
        return recording

    def assert_same(self, found: Recording, writer: Writer) -> None:
        self.save(writer, "expected.data")
        expected = Recording(self.folder / "expected.data")
        self.assertEqual(found.events, expected.events)
        self.assertEqual(found.samples(), expected.samples())
        kinds = (perfdata.SAMPLE, perfdata.DEFERRED, perfdata.COMM, perfdata.MMAP)
        self.assertEqual(found.of_kind(*kinds), expected.of_kind(*kinds))

    def stacks(self, form: Form, event: Event, maps: bool = True) -> Writer:
        return self.add_stacks(self.begin(form, event, maps=maps))

    def test_to_build_ids(self) -> None:
        for form in FORMS[::2]:
            with self.subTest(form):
                found = self.inject(self.stacks(form, CLASSIC), "--sample-buildids")
                self.assert_same(found, self.stacks(form, BY_ID))
                self.assertEqual(found.user_mappings(), set())
                paths = {frame.binary for sample in self.read() for frame in sample.frames}
                self.assertEqual(
                    paths, {"[kernel.kallsyms]", *(str(binary.path) for binary in self.binaries)}
                )

    def test_to_the_addresses_of_mappings(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                found = self.inject(self.stacks(form, BY_ID), "--sample-addresses")
                self.assert_same(found, self.stacks(form, CLASSIC))

    def test_to_addresses_without_mappings(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                found = self.inject(self.stacks(form, BY_ID, maps=False), "--sample-addresses")
                self.assertEqual(found.events, [CLASSIC])
                self.assertEqual(self.functions(), EXPECTED)
                self.wick("inject", "--sample-buildids", "-i", "perf.data", "-o", "again.data")
                self.assert_same(Recording(self.folder / "again.data"), self.stacks(Form(form.order), BY_ID))

    def test_a_table_becomes_entries(self) -> None:
        for order, revision in itertools.product("<>", (3, 4)):
            table = self.stacks(Form(order, revision=revision), with_every_field(BY_ID))
            found = self.inject(table, "--sample-buildids")
            self.assert_same(found, self.stacks(Form(order), with_every_field(BY_ID)))

    def test_every_other_field_is_kept(self) -> None:
        for form, ids in itertools.product(FORMS[:2] + FORMS[-2:], (perfdata.BUILD_ID_FIELDS, Field.ID_IP)):
            with self.subTest(form=form, ids=ids):
                addresses = perfdata.ADDRESS_FIELDS if Field.ID_CHAIN in ids else Field.IP
                classic, by_id = (
                    with_every_field(CLASSIC._replace(fields=bits)) for bits in (addresses, ids)
                )
                found = self.inject(self.stacks(form, classic), "--sample-buildids")
                self.assert_same(found, self.stacks(form._replace(revision=2), by_id))
                self.assertEqual(len(found.user_mappings()), 2)
                self.assert_same(
                    self.inject(self.stacks(form, by_id), "--sample-addresses"), self.stacks(form, classic)
                )

    def waiting(self, form: Form, event: Event, tid: int | None) -> Writer:
        writer = self.begin(form, deferring(event), maps=True)
        self.add_waiting(writer, STACKS[1], 10, COOKIE)
        writer.deferred(7, 11, COOKIE, self.user_frames(STACKS[1], tid))
        return writer

    def test_deferred_records_get_build_ids(self) -> None:
        for form, (event, tid) in itertools.product(FORMS[1::2], ((CLASSIC, 7), (BY_ID, 7), (BY_ID, None))):
            with self.subTest(form=form, event=event, tid=tid):
                found = self.inject(self.waiting(form, event, tid), "--sample-buildids")
                self.assert_same(found, self.waiting(form._replace(revision=2), BY_ID, None))

    def test_a_deferred_ip_stays_one_until_it_is_merged(self) -> None:
        for form, fields in itertools.product(ORDERS, (BY_ID.fields, USUAL | Field.ID_IP)):
            with self.subTest(form=form, fields=fields):
                event, frames = BY_ID._replace(fields=fields), self.user_frames(STACKS[0])
                writer, merged = self.begin(form, deferring(event)), self.begin(form, event)
                self.add_waiting(writer, STACKS[0], 10, COOKIE)
                writer.deferred(7, 11, COOKIE, frames)
                merged.sample(7, 10, frames[0], [perfdata.USER, *frames])
                self.assert_same(self.inject(writer, "--sample-buildids"), writer)
                self.assert_same(self.inject(writer, "--convert-callchain"), merged)

    def test_merging_across_rings(self) -> None:
        flags = ("--sample-buildids", "--sample-addresses", "--convert-callchain")
        for seed, (flag, event) in enumerate(itertools.product(flags, (CLASSIC, BY_ID))):
            with self.subTest(flag=flag, event=event):
                writer = self.begin(FORMS[seed * 3 % 8], deferring(event), tids=TIDS, maps=event == CLASSIC)
                expected = Simulation(self, writer, seed).expected()
                found = self.inject(writer, flag)
                self.assertEqual(len(found.samples()), len(expected))
                self.assertEqual(bool(found.of_kind(perfdata.DEFERRED)), flag == "--sample-buildids")
                self.assertEqual({s.period: (s.tid, s.functions) for s in self.read()}, expected)

    def test_a_sample_inside_exec_keeps_the_new_program_s_name(self) -> None:
        """Its stack comes from a record, and lies in mappings that are younger than the sample."""
        program = self.binaries[0]
        conversions = ("--convert-callchain", "--sample-addresses", "--convert-callchain --sample-buildids")
        for flags, binary in itertools.product(conversions, (program, describe(build("shares.c", NO_ID)))):
            with self.subTest(flags=flags, has_id=binary == program):
                writer = self.begin(Form(), deferring(CLASSIC))
                self.add_waiting(writer, STACKS[4], 10, COOKIE)
                writer.name(7, "new", 11, perfdata.BY_EXEC)
                writer.map(7, SPAN, SPAN, str(binary.path), binary.build_id, 12)
                writer.deferred(7, 13, COOKIE, [Entry(SPAN + binary.within("main").value)])
                self.inject(writer, *flags.split())
                self.assertEqual(self.functions(), [["entry", "main"]])

    def test_a_chain_too_long_for_entries_keeps_its_inner_frames(self) -> None:
        writer, inner = self.begin(Form(), CLASSIC, maps=True), self.chain(STACKS[0], 7)
        writer.sample(7, 10, inner[1], inner + inner[-1:] * 4000)
        [sample] = self.inject(writer, "--sample-buildids").samples()
        self.assertEqual(sample.chain[: len(inner)], self.chain(STACKS[0]))
        self.assertGreater(len(sample.chain), 1900)
        self.assertIn("outermost", self.wick("inject", "--sample-buildids", "-i", "input.data").err)

    def test_mappings_stay_for_code_without_an_id(self) -> None:
        writer = self.begin(Form(), CLASSIC, maps=True)
        writer.map(7, 0x10000, 0x1000, "//anon")
        writer.map(7, 0x20000, 0x1000, "/gone")
        rest = [Entry(0x10010), Entry(0x20010), Entry(0x30010)]
        writer.sample(7, 10, rest[0], [perfdata.USER, *rest, *self.user_frames(STACKS[0], 7)])
        found = self.inject(writer, "--sample-buildids")
        self.assertEqual(found.user_mappings(), {"//anon", "/gone"})
        self.assertEqual(found.samples()[0].frames, rest + self.user_frames(STACKS[0]))
