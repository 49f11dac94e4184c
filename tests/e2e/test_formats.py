"""Files of old and future perfs, of 32-bit machines and of vendors, and pipes with text in them."""

import itertools
import struct

import perfdata
from dialects import ARCH, CODE, EVENT_TYPE, HOSTNAME, PLAIN, TRACEPOINT, TRACING_DATA, Dialect, DialectCase
from harness import new_perf, old_perf
from perfdata import Entry, Field
from perfdata_writer import ORDERS, Form, padded
from programs import build, need_sampling

FORMS = [Form(order, is_pipe) for order in "<>" for is_pipe in (False, True)]
TIMES = [101, 102, 103]
MESSAGES = b"[ perf record: Woken up 1 times to write data ]\n"
TEXTS = [MESSAGES, *map(str.encode, ("ok", "na\u00efve \x1b[1m", "\n", ".", "\u2713", "\u5b8c\u4e86\n"))]


def three_samples(writer: Dialect) -> Dialect:
    writer.name(7, "task")
    for time in TIMES:
        writer.hit(time, CODE + time)
    return writer


class OldFiles(DialectCase):
    def test_the_old_magic(self) -> None:
        for form, size in itertools.product(FORMS, (56, 72, 104)):
            with self.subTest(form=form, size=size):
                writer = three_samples(Dialect(form, PLAIN))
                writer.magic, writer.header_size, writer.attr_size = b"PERFFILE", size, 64
                self.save(writer)
                self.assertEqual(self.periods(), TIMES)

    def test_perf_takes_the_same_for_an_old_file(self) -> None:
        for form in ORDERS:
            writer = three_samples(Dialect(form, PLAIN))
            writer.magic, writer.attr_size = b"PERFFILE", 64
            writer.features[HOSTNAME] = writer.string("elder")
            self.save(writer)
            theirs = self.call(old_perf(), "script", "-F", "period")
            self.assertEqual(theirs.out.split(), self.column("period"))

    def test_an_old_file_is_a_run_in_a_folder(self) -> None:
        writer = three_samples(Dialect(Form(), PLAIN))
        writer.magic = b"PERFFILE"
        (self.folder / "runs").mkdir()
        self.save(writer, "runs/first")
        self.assertEqual(self.counts("runs")["SAMPLE"], 3)

    def test_event_types_name_tracepoints(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                writer = Dialect(form, PLAIN._replace(config=1), PLAIN._replace(config=1, ids=(12,)))
                writer.types[1] = TRACEPOINT
                entry = writer.words(1) + b"sched:sched_switch".ljust(64, b"\0")
                writer.event_types = entry
                writer.records += [writer.framed(EVENT_TYPE, 0, entry[:32])] * form.is_pipe
                writer.hit(1, CODE)
                writer.hit(2, CODE, event=1)
                self.save(writer)
                self.assertEqual(self.column("event"), ["task-clock:", "sched:sched_switch:"])

    def test_tracing_data_in_a_pipe(self) -> None:
        """Its record has had two sizes. What follows it would pass for a sample."""
        for order, size in itertools.product("<>", (4, 8)):
            writer = Dialect(Form(order, is_pipe=True), PLAIN)
            writer.hit(55, CODE)
            data = writer.records.pop()
            writer.records += [writer.framed(TRACING_DATA, 0, writer.pack("II", len(data), 0)[:size]), data]
            self.save(three_samples(writer))
            self.assertEqual(self.periods(), TIMES)

    def test_a_pipe_that_names_a_tracepoint_only_in_its_format(self) -> None:
        for order in "<>":
            event = PLAIN._replace(fields=PLAIN.fields | Field.RAW, config=47)
            writer = Dialect(Form(order, is_pipe=True), event)
            writer.types = [TRACEPOINT]
            data = padded(writer.tracing_data())
            writer.records += [writer.framed(TRACING_DATA, 0, writer.pack("II", len(data), 0)), data]
            writer.hit(1, CODE)
            self.save(writer)
            (turn,) = struct.unpack(order + "i", b"ytes")
            self.assertEqual(self.column("event,trace"), [f"game:tick: turn={turn}"])

    def test_no_rounds_and_no_times_on_other_records(self) -> None:
        writer = Dialect(Form(), PLAIN._replace(flags=0))
        for time in 103, 101, 102:
            writer.hit(time, CODE)
        writer.records.insert(0, writer.framed(perfdata.COMM, 0, writer.pack("II", 7, 7) + b"elder\0\0\0"))
        self.save(writer)
        self.assertEqual(self.column("comm,period"), [f"elder {time}" for time in TIMES])

    def test_kernel_mappings_of_perf_3(self) -> None:
        """The kernel's began at 0, or reached to the end of a 64-bit space even on a small machine."""
        for text, start, size, module in (
            (perfdata.KERNEL_TEXT, 0, 0xFFFFFFFF9FFFFFFF, 0xFFFFFFFFA0000000),
            (0xC0100000, 0xC0100000, 2**64 - 1 - 0xC0100000, 0xBF000000),
            (0xC0100000, 0xC0100000, 2**64 - 1 - 0xC0100000, 0xF8000000),
        ):
            writer = Dialect(Form(), PLAIN)
            writer.old_map(-1, start, size, text, "[kernel.kallsyms]_stext")
            writer.old_map(-1, module, 0x5FFF, 0, "[joydev]")
            writer.hit(1, text + 0x110, perfdata.IN_KERNEL)
            writer.hit(2, module + 0x10, perfdata.IN_KERNEL)
            self.save(writer)
            symbols = {text: "_stext", text + 0x100: "schedule", text + 0x200: "_etext"}
            lines = (f"{at:x} T {name}\n" for at, name in symbols.items())
            (self.folder / "kallsyms").write_text("".join(lines))
            self.assertEqual(
                [line.split()[1:] for line in self.column("ip,sym,dso", "--kallsyms", "kallsyms")],
                [["schedule", "([kernel.kallsyms])"], ["[unknown]", "([joydev])"]],
            )


class SmallMachines(DialectCase):
    def test_the_bitmap_of_features(self) -> None:
        for form, long_size, late in itertools.product(ORDERS, (4, 8), ([], [34])):
            with self.subTest(form=form, long_size=long_size, late=late):
                writer = three_samples(Dialect(form, PLAIN))
                writer.long_size = long_size
                writer.features = {HOSTNAME: writer.string("router"), ARCH: writer.string("mips")}
                writer.features |= {feature: writer.pack("I", 64) for feature in late}
                self.save(writer)
                self.assertEqual(self.periods(), TIMES)
                for name in "perf.data", "copy.data":
                    header = self.wick("report", "--header-only", "-i", name).out
                    self.assertIn("# hostname : router\n# arch : mips\n", header)

    def test_addresses_and_markers(self) -> None:
        """A chain's words have 64 bits on any machine, and only its markers tell the kernel from the rest."""
        for form in ORDERS:
            writer = Dialect(form, PLAIN._replace(fields=PLAIN.fields | Field.CALLCHAIN))
            writer.features[ARCH] = writer.string("ppc")
            writer.old_map(-1, 0xC0000000, 1 << 24, 0xC0000000, "[kernel.kallsyms]_text")
            writer.old_map(7, 0xB7000000, 0x1000, 0, "/absent/tool")
            chain = [perfdata.KERNEL, Entry(0xC0000100), perfdata.USER, Entry(0xB7000010), Entry(0xFFFFFE00)]
            writer.sample(7, 1, chain[1], chain)
            writer.records[-1] = writer.framed(perfdata.SAMPLE, perfdata.IN_KERNEL, writer.records[-1][8:])
            self.save(writer)
            self.assertEqual(
                [line.split()[1] for line in self.column("ip,dso")],
                ["([kernel.kallsyms])", "(/absent/tool)", "([unknown])"],
            )


class Attrs(DialectCase):
    def test_every_size(self) -> None:
        for form, size in itertools.product(FORMS, (64, 72, 80, 96, 104, 112, 120, 136, 144, 176, 1024)):
            with self.subTest(form=form, size=size):
                writer = Dialect(form, PLAIN, PLAIN._replace(config=2, ids=(12,)))
                writer.attr_size = size
                writer.hit(1, CODE, event=1)
                writer.hit(2, CODE)
                self.save(writer)
                printed = self.wick("script", "-F", "event")
                self.assertEqual((printed.out.split(), printed.err), (["page-faults:", "cpu-clock:"], ""))

    def test_blocks_of_vector_registers(self) -> None:
        event = PLAIN._replace(fields=PLAIN.fields | Field.REGS_USER | Field.WEIGHT, registers=1)
        writer = Dialect(Form(), event)
        writer.attr_size, writer.attr_end = 176, b"\xff" * 8
        head = writer.words(CODE, 7 << 32 | 7, 1, 11, 1)
        registers = writer.words(2 | 4, 0xAA) + writer.words(2, 4, 1, 1, *range(2 * 4 + 1))
        body = head + registers + writer.words(77)
        writer.records.append(writer.framed(perfdata.SAMPLE, perfdata.IN_USER, body))
        self.save(writer)
        self.assertEqual(self.column("weight"), ["77"])
        self.assertIn("settings that this version does not know", self.attempt("doctor", "perf.data").out)

    def test_unknown_fields_at_the_end_of_a_sample(self) -> None:
        writer = three_samples(Dialect(Form(), PLAIN))
        writer.events = (PLAIN._replace(fields=PLAIN.fields | 1 << 40),)
        bodies = [record[8:] + bytes(24) for record in writer.records[1:]]
        writer.records[1:] = [writer.framed(perfdata.SAMPLE, perfdata.IN_USER, body) for body in bodies]
        self.save(writer)
        self.assertEqual(self.periods(), TIMES)
        self.assertRegex(self.wick("script", "-F", "period").err, r"fields .*\(sample_type 0x10000000000\)")
        converted = self.attempt("inject", "-i", "perf.data", "--sample-buildids", "-o", "x")
        self.assert_refused(converted, "fields")

    def test_unknown_fields_that_would_move_others(self) -> None:
        for event, cause in (
            (PLAIN._replace(fields=PLAIN.fields | Field.AUX | 1 << 40), "sample_type 0x1"),
            (PLAIN._replace(fields=PLAIN.fields | Field.READ, read_format=1 << 5), "read_format 0x20"),
        ):
            writer = three_samples(Dialect(Form(), PLAIN))
            writer.events = (event,)
            self.save(writer)
            self.assert_refused(self.attempt("script"), f"cannot read .{cause}")


class Vendors(DialectCase):
    def with_vendor_records(self, form: Form) -> Dialect:
        writer = three_samples(Dialect(form, PLAIN))
        for at, (kind, size) in enumerate([(40, 32), (200, 0), (200, 13), (5000, 8)]):
            writer.records.insert(2 * at, writer.framed(kind, 2, bytes(size)))
        return writer

    def test_records_are_skipped_and_counted(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                self.save(self.with_vendor_records(form))
                self.assertEqual(self.periods(), TIMES)
                unknown = {kind: count for kind, count in self.counts().items() if "UNKNOWN" in kind}
                self.assertEqual(unknown, {"UNKNOWN (40)": 1, "UNKNOWN (200)": 2, "UNKNOWN (5000)": 1})
                for words in ["script", "-F", "period"], ["inject", "-i", "perf.data", "-o", "copy.data"]:
                    self.assertRegex(self.wick(*words).err, r"4 records .*skipped.*40, 200, 5000")

    def test_types_of_more_than_16_bits(self) -> None:
        for form, compresses in itertools.product(FORMS, (False, True)):
            with self.subTest(form=form, compresses=compresses):
                writer = three_samples(Dialect(form, PLAIN))
                wide = writer.framed(0x10000, 0, b"x" * 24)
                records = [*writer.records[:2], wide, wide, *writer.records[2:], wide]
                writer.records = writer.compressed(records, step=101) if compresses else records
                self.save(writer)
                self.assertEqual(self.periods(), TIMES)
                self.assertEqual(self.counts()["UNKNOWN (65536)"], 3)
                self.assertIn("found nothing wrong", self.wick("repair").err)
                if form.is_pipe:
                    self.assertEqual(self.stream(bytes(writer), "script", "-F", "period").status, 0)

    def test_such_a_type_does_not_hide_records(self) -> None:
        writer = three_samples(Dialect(Form(), PLAIN))
        writer.records[2] = writer.framed(0x10000, 0, bytes(16) + writer.records[2])
        self.save(writer)
        self.assert_refused(self.attempt("script", "-F", "period"), "damaged")

    def test_more_kinds_than_are_listed(self) -> None:
        writer = three_samples(Dialect(Form(), PLAIN))
        writer.records += [writer.framed(kind, 0, b"") for kind in range(1000, 1100)]
        self.save(writer)
        self.assertEqual(sum(count for kind, count in self.counts().items() if "UNKNOWN" in kind), 100)

    def test_perf_opens_the_copy(self) -> None:
        writer = self.with_vendor_records(Form())
        writer.features[200] = b"vendor's"
        self.save(writer)
        ours = self.column("period")
        for perf in old_perf, new_perf:
            self.assertEqual(self.call(perf(), "script", "-i", "copy.data", "-F", "period").out.split(), ours)

    def test_features_are_skipped_counted_and_copied(self) -> None:
        writer = three_samples(Dialect(Form(), PLAIN))
        writer.features = {ARCH: writer.string("riscv64"), 60: b"future", 128: b"not simpleperf's", 255: b""}
        self.save(writer)
        self.assertEqual(self.periods(), TIMES)
        for name in "perf.data", "copy.data":
            self.assertIn("skipped: 60, 128, 255\n", self.wick("report", "--stats", "-i", name).out)
            self.assertIn("60, 128, 255", self.attempt("doctor", name).out)

    def test_traces_that_cannot_be_decoded(self) -> None:
        """CoreSight, Arm SPE and s390."""
        for kind in 3, 4, 5:
            writer = Dialect(Form(), PLAIN)
            writer.types = [8]
            writer.records.append(writer.framed(70, 0, writer.pack("II", kind, 0) + writer.words(8, 1)))
            piece = writer.framed(perfdata.AUXTRACE, 0, writer.words(16, 0, 0, 0, 0))
            writer.records.append(piece + b"\xff" * 16)
            self.save(three_samples(writer))
            self.assertEqual(self.periods(), TIMES)
            self.assertIn("only Intel PT can be decoded", self.wick("script", "-F", "period").err)
            del writer.records[2:]
            self.save(writer)
            self.assertIn("only a hardware trace that is not decoded", self.wick("flame").err)


class StrayText(DialectCase):
    def expect_whole(self, data: bytes, text_size: int) -> None:
        (self.folder / "perf.data").write_bytes(data)
        self.assertEqual(self.periods(), TIMES)
        streamed = self.stream(data, "script", "-F", "period")
        self.assertEqual(streamed.status, 0, streamed.err)
        self.assertEqual(streamed.out.split(), [str(time) for time in TIMES])
        self.assertRegex(streamed.err, f" {text_size} bytes? of text")
        repaired = self.wick("repair", "-o", "copy.data").err
        self.assertIn("found nothing wrong", repaired)
        self.assertIn("wrote 3 samples", repaired)

    def test_before_between_and_after_records(self) -> None:
        """The type of a sample passes for a tab, and that of a round for a letter."""
        for order, text in itertools.product("<>", TEXTS):
            writer = three_samples(Dialect(Form(order, is_pipe=True), PLAIN))
            writer.end_round()
            writer.name(0, "")
            records = writer.records
            with self.subTest(order=order, text=text):
                writer.records = [piece for record in records for piece in (text, record)]
                self.expect_whole(text + bytes(writer), len(text) * (1 + len(records)))
                writer.records = records
                self.expect_whole(bytes(writer) + text, len(text))

    def test_more_than_a_record_can_hold(self) -> None:
        writer = three_samples(Dialect(Form(is_pipe=True), PLAIN))
        writer.records.insert(2, MESSAGES * 30000)
        self.expect_whole(bytes(writer), len(MESSAGES) * 30000)

    def test_between_compressed_records(self) -> None:
        for text in TEXTS:
            writer = three_samples(Dialect(Form(is_pipe=True), PLAIN))
            first, *rest = writer.compressed(writer.records, step=101)
            writer.records = [first, text, *rest, text]
            self.expect_whole(bytes(writer), 2 * len(text))

    def test_repair_goes_on_after_text(self) -> None:
        writer = Dialect(Form(is_pipe=True), PLAIN)
        for time in range(1, 61):
            writer.hit(time, CODE)
            writer.records += [b"hello\n"] * (time % 10 == 5) + [b"\xff" * 64] * (time == 30)
        self.save(writer)
        self.wick("repair", "-o", "copy.data")
        periods = self.wick("script", "-F", "period", "-i", "copy.data").out.split()
        self.assertEqual(periods, [str(time) for time in range(1, 61) if time != 30])

    def test_a_vendor_s_type_is_not_taken_for_a_letter_and_a_record(self) -> None:
        writer = three_samples(Dialect(Form(is_pipe=True), PLAIN))
        writer.records.insert(1, writer.framed(perfdata.SAMPLE << 8 | ord("A"), 0, writer.words(1, 2)))
        writer.records += [writer.framed(perfdata.FINISHED_ROUND, 0, b"")] * 100
        self.save(writer)
        self.assertEqual(self.periods(), TIMES)

    def test_a_real_recorder(self) -> None:
        need_sampling()
        line = '"$0" record -e cpu-clock:u -o - "$1" 20 2>&1 | cat > perf.data'
        self.call("sh", "-c", line, old_perf(), build("shares.c"))
        self.assertIn(b"[ perf record: Woken up", (self.folder / "perf.data").read_bytes())
        self.assertIn("heavy", self.wick("report").out)

    def test_a_cut_is_not_taken_for_text(self) -> None:
        writer = three_samples(Dialect(Form(is_pipe=True), PLAIN))
        whole, last = bytes(writer), len(writer.records[-1])
        for kept in range(1, last):
            result = self.stream(whole[: len(whole) - last + kept], "script", "-F", "period")
            self.assertEqual(result.out.split(), ["101", "102"])
            self.assert_refused(result, "incomplete")

    def test_other_bytes_are_damage(self) -> None:
        data = bytes(three_samples(Dialect(Form(is_pipe=True), PLAIN))) + b"\xff" * 70000
        self.assert_refused(self.stream(data, "script", "-F", "period"), "damaged")
