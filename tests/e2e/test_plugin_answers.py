"""What a plug-in is told: against perf, against perf's own plug-ins, and against recordings made up here."""

import struct
from pathlib import Path

import perfdata
from declarations import Declarations
from harness import FIXTURES, Case, Word, new_perf, tool
from installed import PROJECT
from perfdata import Entry, Field
from perfdata_writer import FORMS, ORDERS, Form, padded
from plugins import debians, plugin, told
from programs import build
from readelf import describe
from test_libperf_upstream import tools
from written import BY_ID, CLASSIC, SPAN, STACKS, WrittenCase, deferring, with_every_field

BUILD_ID_RECORD, HAS_SIZE = 67, 1 << 15
# Where each field has been since it was added.
OFFSETS = {
    "sample": "size 0 ins_lat 4 p_stage_cyc 6 ip 8 pid 16 tid 20 time 24 addr 32 id 40 stream_id 48 "
    "period 56 weight 64 transaction 72 insn_cnt 80 cyc_cnt 88 cpu 96 flags 100 data_src 104 phys_addr 112 "
    "data_page_size 120 code_page_size 128 cgroup 136 cpumode 144 addr_correlates_sym 145 misc 146 "
    "raw_size 148 raw_data 152 brstack_nr 160 brstack 168 raw_callchain_nr 176 raw_callchain 184 event 192 "
    "machine_pid 200 vcpu 204",
    "al": "size 0 symoff 4 sym 8 addr 16 sym_start 24 sym_end 32 dso 40 sym_binding 48 is_64_bit 49 "
    "is_kernel_ip 50 buildid_size 52 buildid 56 filtered 64 comm 72 priv 80",
    "fns": "resolve_ip 0 resolve_addr 8 args 16 resolve_address 24 insn 32 srcline 40 attr 48 object_code 56 "
    "al_cleanup 64 reserved 72",
}
SIZES = {"sample": 208, "al": 88, "fns": 1024}


class Header(Case):
    def test_the_layout_is_fixed(self) -> None:
        lines = ["#include <perf/perf_dlfilter.h>", "#include <stddef.h>"]
        lines += ["#ifndef PERF_DLFILTER_HAS_MACHINE_PID", "#error", "#endif"]
        for name, text in OFFSETS.items():
            kind, words = f"struct perf_dlfilter_{name}", text.split()
            facts = [f"offsetof({kind}, {field}) == {at}" for field, at in zip(words[::2], words[1::2])]
            facts.append(f"sizeof({kind}) == {SIZES[name]}")
            lines += [f'_Static_assert(sizeof(void *) != 8 || {fact}, "");' for fact in facts]
        (self.folder / "layout.c").write_text("\n".join(lines))
        self.call(tool("cc"), "-fsyntax-only", f"-I{PROJECT}/include", "layout.c")

    def test_it_declares_what_perfs_does(self) -> None:
        theirs = Declarations(tools() / "perf/include/perf", self.folder, plug_ins=True)
        ours = Declarations(PROJECT / "include/perf", self.folder, plug_ins=True)
        self.assertIn("member(vcpu 204", theirs.types()["perf_dlfilter_sample"])
        self.assertEqual(ours.types(), theirs.types())


class PerfsOwnTests(Case):
    """Their plug-ins expect one made-up branch, from foo to bar."""

    def run_three_ways(self, library: Path) -> None:
        (self.folder / "two.c").write_text("void bar() {} void foo() { bar(); } int main() { foo(); }")
        program = describe(build(str(self.folder / "two.c"), "-O0"))
        symbols = [line.split() for line in self.call(tool("nm"), program.path).out.splitlines()]
        start = {words[2]: 0x400000 + int(words[0], 16) for words in symbols if len(words) == 3}

        def record(kind: int, body: bytes) -> bytes:
            return struct.pack("=IHH", kind, perfdata.IN_USER, 8 + len(body)) + body

        fields = sum(perfdata.fields("IP TID IDENTIFIER TIME ADDR CPU PERIOD STREAM_ID"))
        user_only = 0x60  # that of perf 6.1 wants a name with modifiers, which 7.3 gives no other event
        ids = struct.pack("=II", 12345, 12346)
        words = (1234567890, start["bar"], 101, 31, 543212345)
        place = struct.pack("=3Q", 0x400000, SPAN, 0) + padded(bytes(program.path) + b"\0")
        sample = struct.pack("=QQ", 99, start["foo"]) + ids + struct.pack("=3QI4xQ", *words)
        (self.folder / "perf.data").write_bytes(
            struct.pack("=QQ", int.from_bytes(b"PERFILE2", "little"), 16)
            + record(perfdata.ATTR, struct.pack("=II5Q80xQ", 0, 128, 4, 1, fields, 0, user_only, 99))
            + record(perfdata.COMM, ids + padded(b"two\0"))
            + record(perfdata.MMAP, ids + place)
            + record(perfdata.SAMPLE, sample)
        )
        for early in range(3):
            arguments = ("first", 1, start["foo"], start["bar"], early, "last")
            result = self.wick("script", "--dlfilter", library, *(f"--dlarg={word}" for word in arguments))
            calls = ["start", "filter_event_early", *["filter_event"] * (early < 2), "stop"]
            self.assertEqual((result.out + result.err).split("\n"), [f"{call} API" for call in calls] + [""])

    def test_debians_build_of_the_first_version(self) -> None:
        self.run_three_ways(debians("dlfilter-test-api-v0.so"))

    def test_each_version_from_source(self) -> None:
        for version in (0, 2):
            self.run_three_ways(plugin(tools() / f"perf/dlfilters/dlfilter-test-api-v{version}.c"))


class Fixtures(Case):
    def test_everything_is_as_under_perf(self) -> None:
        for name in "x86_64/fp x86_64/fields x86_64/dwarf-zstd arm64/fp arm64/tracepoint s390x/fp".split():
            path = FIXTURES / f"{name}.data"
            words: list[Word] = ["script", "-f", "-i", path, "--symfs", path.parent / "symfs"]
            words += ["--dlfilter", plugin("tell_all.c"), "--dlarg", "0x10"]
            with self.subTest(name):
                theirs = self.call(new_perf(), *words).out
                self.assertTrue(told(theirs, "sample"))
                self.assertEqual(self.wick(*words).out.splitlines(), theirs.splitlines())


class MadeUp(WrittenCase):
    def tell(self, *words: Word) -> str:
        names = ["--symbol-path", "tree", "--kallsyms", "kallsyms"]
        return self.wick("script", *names, "--dlfilter", plugin("tell_all.c"), *words).out

    def test_every_field_in_each_byte_order(self) -> None:
        outputs = []
        for form in reversed(ORDERS):
            event = with_every_field(CLASSIC)
            event = event._replace(fields=event.fields & ~Field.AUX)
            self.save(self.add_stacks(self.begin(form, event, maps=True)))
            outputs.append(told(self.tell(), "sample"))
        self.assertEqual(*outputs)
        self.assertEqual(outputs[0][0]["raw"], "12:" + b"twelve bytes".hex())
        self.assertEqual(outputs[0][0]["brstack"], "24:" + struct.pack("=3Q", 0x1000, 0x2000, 0).hex())
        theirs = self.call(new_perf(), "script", "--dlfilter", plugin("tell_all.c")).out
        self.assertEqual(outputs[1], told(theirs, "sample"))

    def test_an_address_means_what_it_meant_at_the_time(self) -> None:
        """The scanner is done with all the mappings before the plug-in sees the first sample."""
        functions, place = ["heavy", "plugin_work"], self.base(7, 5)
        addresses = [place + self.binaries[n].within(name).value for n, name in enumerate(functions)]
        writer = self.begin(Form(), CLASSIC, tids=(7, 8), maps=True)
        for turn in range(3000):
            binary, time = self.binaries[turn % 2], 10 + 3 * turn
            writer.map(7, place, SPAN, str(binary.path), binary.build_id, time)
            writer.map(7, place + (turn + 1) * SPAN, SPAN, "//anon", time=time)
            for tid in (7, 8):
                writer.sample(tid, time + tid - 6, self.user_frames(STACKS[0], tid)[0], [])
        self.save(writer)
        out = self.tell(*(f"--dlarg={address}" for address in addresses))
        given, code = told(out, "given")[2:-2], told(out, "code")[2:-2]
        self.assertEqual(len(given), 4 * 3000)
        images = [binary.path.read_bytes() for binary in self.binaries]
        for turn in range(3000):
            number = turn % 2
            self.assertEqual(given[4 * turn + number]["sym"], functions[number])
            self.assertEqual(given[4 * turn + 2 + number]["dso"], "(none)")
            expected = images[number][addresses[number] - place :][:8]
            self.assertEqual(code[6 * turn + number]["bytes"], f"8:{expected.hex()}")
            self.assertEqual(code[6 * turn + 3 + number]["bytes"], "-1:")

    def test_a_build_id_that_comes_after_its_mapping(self) -> None:
        binary = self.binaries[1]
        writer = self.begin(Form(is_pipe=True), CLASSIC, maps=True)
        writer.map(7, self.base(7, 5), SPAN, "/moved")
        for time in range(100, 110):
            if time == 105:
                body = writer.pack("i", -1) + binary.build_id.ljust(20, b"\0") + bytes([8, 0, 0, 0])
                body += padded(b"/moved\0")
                writer.records.append(writer.framed(BUILD_ID_RECORD, perfdata.IN_USER | HAS_SIZE, body))
            writer.sample(7, time, self.user_frames(STACKS[0], 7)[0], [])
            writer.end_round()
            writer.end_round()
        self.save(writer)
        ids = [place["buildid"] for place in told(self.tell(f"--dlarg={self.base(7, 5)}"), "given")[1:-1]]
        self.assertEqual(ids, ["0:"] * 5 + [f"8:{binary.build_id.hex()}"] * 5)

    def test_build_id_samples_are_named(self) -> None:
        for form in FORMS:
            self.save(self.add_stacks(self.begin(form, BY_ID)))
            names = [place["sym"] for place in told(self.tell(), "ip")[1:-1]]
            self.assertEqual(names, [stack.functions[0] for stack in STACKS])

    def test_a_deferred_chain_is_put_in(self) -> None:
        stack, writer = STACKS[1], self.begin(Form(), deferring(CLASSIC), maps=True)
        self.add_waiting(writer, stack, 100, cookie=77)
        writer.deferred(7, 101, 77, self.user_frames(stack, 7))
        self.save(writer)
        (sample,) = told(self.tell(), "sample")
        chain = [word for (word,) in struct.iter_unpack("=Q", bytes.fromhex(sample["chain"].split(":")[1]))]
        self.assertEqual([Entry(word) for word in chain], self.chain(stack, 7))

    def test_smaller_structs_are_respected(self) -> None:
        """Both are followed by bytes that must stay."""
        (self.folder / "old.c").write_text(
            r"""#include <stdio.h>
            struct al { unsigned size, symoff; const char *sym; long after[16]; };
            extern struct { void *a[3]; int (*resolve)(void *, long long, struct al *); } perf_dlfilter_fns;
            extern long after_fns;
            __asm__(".data; .balign 8; .globl perf_dlfilter_fns; .size perf_dlfilter_fns, 32;"
                    "perf_dlfilter_fns: .zero 32; .globl after_fns; after_fns: .zero 1024; .text");
            int filter_event(void *data, const long long *sample, void *ctx) {
                struct al al = { 16 };
                int result = perf_dlfilter_fns.resolve(ctx, sample[1], &al);
                return printf("%d %u %s %ld %ld\n", result, al.size, al.sym, al.after[0], after_fns);
            }"""
        )
        self.save(self.add_stacks(self.begin(Form(), CLASSIC, maps=True)))
        out = self.wick("script", "--kallsyms", "kallsyms", "--dlfilter", plugin(self.folder / "old.c")).out
        self.assertEqual(out.splitlines(), [f"0 16 {stack.functions[0]} 0 0" for stack in STACKS])

    def test_a_sample_that_is_too_short(self) -> None:
        writer = self.add_stacks(self.begin(Form(), CLASSIC._replace(fields=CLASSIC.fields | Field.RAW)))
        writer.records[-1] = writer.framed(perfdata.SAMPLE, perfdata.IN_USER, writer.records[-1][8:-8])
        self.save(writer)
        result = self.attempt("script", "-F", "tid", "--dlfilter", plugin("tell_all.c"))
        self.assertEqual(len(told(result.out, "sample")), len(STACKS) - 1)
        self.assertRegex(result.err, "cannot read all of perf.data: it is damaged")
        self.assertEqual(result.status, 1)
