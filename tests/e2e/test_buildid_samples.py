"""Samples of build IDs and offsets, from a writer that shares no code with perfwick, read correctly."""

import itertools
import re
import subprocess

import perfdata
from perfdata import Entry, Field
from perfdata_writer import FORMS, ORDERS, Form
from samples import read_samples
from written import BY_ID, CLASSIC, STACKS, USUAL, WrittenCase, deferring, with_every_field

EXPECTED = [stack.functions for stack in STACKS]
LAYOUTS = [Form(order, False, revision) for order in "<>" for revision in (2, 3, 4)]


class Reading(WrittenCase):
    def test_every_form_without_mappings(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                self.save(self.add_stacks(self.begin(form, BY_ID)))
                samples = self.read()
                self.assertEqual([sample.functions for sample in samples], EXPECTED)
                self.assertEqual(samples[0][:5], ("task7", 7, 7, 100, "cpu-clock"))
                offsets = [entry.value for entry in self.user_frames(STACKS[0])]
                self.assertEqual([frame.address for frame in samples[0].frames], offsets)

    def test_from_a_real_pipe(self) -> None:
        for order in "<>":
            self.save(self.add_stacks(self.begin(Form(order, True), BY_ID)))
            source = self.start("cat", "perf.data", stdout=subprocess.PIPE).process.stdout
            printed = self.wick("script", "-i", "-", "--symbol-path", "tree", stdin=source).out
            self.assertEqual(printed, self.wick("script", "--symbol-path", "tree").out)
            self.assertIn("plugin_work", printed)

    def test_mappings_give_the_paths(self) -> None:
        self.save(self.add_stacks(self.begin(Form(), BY_ID, maps=True)))
        samples = read_samples(self, "--kallsyms", "kallsyms")
        self.assertEqual([sample.functions for sample in samples], EXPECTED)
        self.assertEqual(samples[0].frames[0].binary, str(self.binaries[0].path))

    def test_binaries_in_the_store(self) -> None:
        self.save(self.add_stacks(self.begin(Form(), BY_ID)))
        self.assertEqual(set(read_samples(self)[0].functions), {"[unknown]"})
        self.wick("buildid-cache", "-a", "tree/shares,tree/plugin")
        self.assertEqual([s.functions for s in read_samples(self, "--kallsyms", "kallsyms")], EXPECTED)

    def test_one_field_of_each_kind(self) -> None:
        for form, fields in itertools.product(
            LAYOUTS, (Field.ID_IP | Field.CALLCHAIN, Field.IP | Field.ID_CHAIN)
        ):
            with self.subTest(form=form, fields=fields):
                self.save(self.add_stacks(self.begin(form, BY_ID._replace(fields=USUAL | fields), maps=True)))
                self.assertEqual(self.functions(), EXPECTED)
                self.assertEqual(self.functions("-G"), [functions[:1] for functions in EXPECTED])

    def test_beside_every_other_field(self) -> None:
        shown = ["-G", "-F", "time,cpu,addr,weight,phys_addr,data_page_size,code_page_size,uregs,iregs"]
        event = with_every_field(CLASSIC)
        self.save(self.add_stacks(self.begin(Form(), event, maps=True)))
        others = self.wick("script", *shown).out
        for form, fields in itertools.product(LAYOUTS, (perfdata.BUILD_ID_FIELDS, Field.ID_IP)):
            with self.subTest(form=form, fields=fields):
                event = with_every_field(BY_ID._replace(fields=fields))
                self.save(self.add_stacks(self.begin(form, event)))
                depth = None if Field.ID_CHAIN in fields else 1
                self.assertEqual(self.functions(), [functions[:depth] for functions in EXPECTED])
                self.assertEqual(self.wick("script", *shown).out, others)

    def test_a_short_id_stated_as_twenty_bytes(self) -> None:
        for form, maps in itertools.product(LAYOUTS[::2], (False, True)):
            with self.subTest(form=form, maps=maps):
                writer, short = self.begin(form, BY_ID, maps=maps), self.binaries[1].within("plugin_work")
                for time, entry in enumerate((short._replace(build_id=short.build_id + bytes(12)), short)):
                    writer.sample(7, time + 1, entry, [perfdata.USER, entry])
                self.save(writer)
                report = self.wick("report", "-q", "-g", "none", "-s", "dso,sym", "--symbol-path", "tree").out
                self.assertRegex(report, r"\A *100.00% +100.00% +\S+ +\[\.\] plugin_work\s*\Z")

    def test_frames_without_an_id_are_looked_up_in_the_mappings(self) -> None:
        for form in LAYOUTS:
            writer = self.begin(form, BY_ID, maps=True)
            by_id, by_address = self.chain(STACKS[1]), self.chain(STACKS[1], 7)
            for time, chain in enumerate((by_address, by_id[:5] + by_address[5:]), 1):
                writer.sample(7, time, chain[1], chain)
            writer.sample(7, 3, by_id[4], [])
            self.save(writer)
            self.assertEqual(self.functions()[:2], [STACKS[1].functions] * 2, form)

    def test_a_full_table(self) -> None:
        strangers = [Entry(0x1000, bytes([number]) * (1 + number % 20)) for number in range(1, 254)]
        chain = [perfdata.USER, *strangers, self.binaries[0].within("main")]
        for order in "<>":
            writer = self.begin(Form(order, revision=4), BY_ID)
            writer.sample(7, 1, chain[1], chain)
            self.save(writer)
            [sample] = self.read()
            self.assertEqual(sample.functions, ["[unknown]"] * 253 + ["main"])
            self.assertEqual(len({frame.binary for frame in sample.frames}), 254)


class Damage(WrittenCase):
    def assert_damaged(self, shown: int) -> None:
        result = self.attempt("script", "-F", "tid,ip,sym", "--symbol-path", "tree")
        self.assertGreater(result.status, 0)
        self.assertRegex(result.err, r"(?m)^perfwick: .*perf\.data.*damaged.*\n\Z")
        self.assertGreaterEqual(len(re.findall(r"(?m)^ *7 *$", result.out)), shown)
        self.assertIn("light", result.out)

    def test_a_count_that_overruns_its_sample(self) -> None:
        chain = self.chain(STACKS[0])
        for form in ORDERS + [form._replace(revision=4) for form in ORDERS]:
            counts: list[tuple[str, list[int]]] = [
                ("Q", [count]) for count in (len(chain) + 1, 2**59, 2**64 - 1)
            ]
            if form.revision > 2:
                counts = [("II", pair) for pair in ([1, len(chain) + 1], [200, len(chain)], [1, 2**32 - 1])]
            for layout, count in counts:
                with self.subTest(form=form, count=count):
                    writer = self.add_stacks(self.begin(form, BY_ID))
                    record, size = writer.records[-len(STACKS)], len(writer.entries(chain))
                    writer.records[-len(STACKS)] = (
                        record[:-size] + writer.pack(layout, *count) + record[8 - size :]
                    )
                    self.save(writer)
                    self.assert_damaged(len(STACKS) - 1)

    def test_a_count_that_overruns_a_deferred_record(self) -> None:
        """One entry too many would still lie within the record, but in its trailer."""
        for form, tid, excess in itertools.product(ORDERS, (None, 7), (1, 2**61)):
            with self.subTest(form=form, tid=tid, excess=excess):
                writer, frames = (
                    self.begin(form, deferring(BY_ID), maps=True),
                    self.user_frames(STACKS[0], tid),
                )
                writer.deferred(7, 50, 1, frames)
                record = writer.records.pop()
                writer.records.append(record[:16] + writer.words(len(frames) + excess) + record[24:])
                self.save(self.add_stacks(writer))
                self.assert_damaged(len(STACKS))

    def test_an_id_longer_than_its_slot(self) -> None:
        for form in LAYOUTS:
            with self.subTest(form):
                writer, build_id = self.add_stacks(self.begin(form, BY_ID)), self.binaries[0].build_id
                record = writer.records[-len(STACKS)]
                for gap in (b"", bytes(3)):
                    record = record.replace(b"\x14" + gap + build_id, b"\x15" + gap + build_id)
                writer.records[-len(STACKS)] = record
                self.save(writer)
                self.assert_damaged(len(STACKS) - 1)
