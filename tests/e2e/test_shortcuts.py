"""What is done for speed or to save memory changes nothing that is printed."""

import itertools

import crowd
import perfdata
from harness import Case, Result, tool
from perfdata import Entry, Event, Field
from perfdata_writer import ORDERS, Form, Writer

NEEDED = Field.IP | Field.TID | Field.TIME
OPTIONAL = (Field.IDENTIFIER, Field.ID, Field.CPU, Field.PERIOD)


class Shortcuts(Case):
    def write_kernel(self, names: list[str]) -> None:
        lines = (f"{perfdata.KERNEL_TEXT + 16 * i:x} T {name}\n" for i, name in enumerate(["_text", *names]))
        (self.folder / "kallsyms").write_text("".join(lines))

    def sampled(self, form: Form, fields: Field, functions: list[int]) -> Writer:
        writer = Writer(form, Event(fields, ids=(11, 12, 13)))
        writer.map_kernel()
        for time, function in enumerate(functions, 1):
            writer.sample(7, time, Entry(perfdata.KERNEL_TEXT + 16 * (function + 1)), [], cpu=time % 3)
        return writer

    def script(self, writer: Writer, fields: str) -> Result:
        (self.folder / "perf.data").write_bytes(bytes(writer))
        return self.attempt("script", "--ns", "--kallsyms", "kallsyms", "-F", fields)

    def test_runs_of_bare_samples_in_each_layout(self) -> None:
        self.write_kernel(["first", "second"])
        for present in itertools.product((False, True), repeat=len(OPTIONAL)):
            fields = NEEDED | sum(itertools.compress(OPTIONAL, present))
            has_cpu, has_period = Field.CPU in fields, Field.PERIOD in fields
            expected = [
                ["7", *[f"[00{time % 3}]"] * has_cpu, f"0.00000000{time}:", str(time if has_period else 1000)]
                + [f"{perfdata.KERNEL_TEXT + 16 * (function + 1):x}", ("first", "second")[function]]
                for time, function in enumerate([0, 1, 1, 0], 1)
            ]
            for form in ORDERS:
                with self.subTest(fields=fields, form=form):
                    result = self.script(
                        self.sampled(form, fields, [0, 1, 1, 0]), "tid,time,period,ip,sym" + ",cpu" * has_cpu
                    )
                    self.assertEqual([line.split() for line in result.out.splitlines()], expected, result.err)

    def test_a_short_sample_within_a_run(self) -> None:
        self.write_kernel(["only"])
        writer = self.sampled(Form(), NEEDED | Field.PERIOD, [0] * 5)
        writer.records[3] = writer.framed(perfdata.SAMPLE, perfdata.IN_KERNEL, writer.records[3][8:-8])
        result = self.script(writer, "period")
        self.assertEqual(result.out.split(), ["1", "2", "4", "5"])
        self.assert_refused(result, "1 records are too short")

    def test_more_text_than_script_keeps(self) -> None:
        names = [f"f{i}_{'x' * 900}" for i in range(16_000)]
        self.write_kernel(names)
        order = [*range(len(names)), *range(0, len(names), 7)]
        result = self.script(self.sampled(Form(), NEEDED, order), "ip,sym")
        self.assertTrue(result.out.split()[1::2] == [names[i] for i in order], result.err)

    def test_a_binary_that_is_large_enough_to_shed_its_pages(self) -> None:
        crowd.make(self.folder, 800)
        words = ["script", "-F+srcline", *crowd.OPTIONS, "-i", "dwarf.data"]
        before = self.wick(*words).out
        self.assertIn("stir+0x", before)
        (self.folder / "filler").write_bytes(bytes(33 << 20))
        self.call(tool("objcopy"), "--add-section", ".filler=filler", "symfs/crowd0.so")
        self.assertEqual(self.wick(*words).out, before)
