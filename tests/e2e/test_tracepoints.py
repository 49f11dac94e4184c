"""`script` prints a tracepoint's fields by the format that its recording carries."""

import re
import struct

from harness import Case, Result, new_perf
from programs import need_sampling
from traces import Field, Kernel, format_file

KERNELS = [Kernel(order, long_size) for order in "<>" for long_size in (4, 8)]
STRINGS = '0xc0001000 : "a constant\\n"\n'
IPV6 = bytes.fromhex("20010db8000000000000000000000001")


def specimen(kernel: Kernel) -> tuple[list[Field], bytes]:
    long = {4: "I", 8: "Q"}[kernel.long_size]
    fields = [
        Field("__data_loc char[] path", "I"),
        Field("__rel_loc char[] near", "I"),
        Field("__data_loc unsigned long[] cpus", "I"),
        Field("int n", "i"),
        Field("unsigned long wide", long),
        Field("const char * where", long),
        Field("char comm[4]", "4s"),
        Field("u16 list[2]", "2H"),
        Field("__u8 ip[16]", "16s"),
        Field("__u8 four[4]", "4s"),
        Field("__u8 mac[6]", "6s"),
        Field("__u8 peer[16]", "16s"),
        Field("char hostile[4]", "4s"),
    ]
    codes = "".join(field.code for field in fields)
    end = 8 + struct.calcsize(f"<{codes}")
    places = (8 << 16 | end, 5 << 16 | end + 3 - 16, 8 << 16 | end + 8)
    peer = kernel.pack("H", 2) + bytes([0x1F, 0x90, 10, 0, 0, 1])
    cpus = [0b1011, 1] if kernel.long_size == 4 else [1 << 32 | 0b1011]
    values = (-2, 0x8000000D, 0xC0001000, b"full", 1, 0x203, IPV6, IPV6, IPV6, peer, b"\x1b[\nJ")
    return fields, kernel.pack(f"{codes}8s{len(cpus)}{long}", *places, *values, b"/a/name", *cpus)


# Print formats for the specimen, and what they give. perf gives the same.
SHARED = {
    '"%d %u %lx %hhu %o", REC->n, REC->n, REC->wide, REC->n, 8': "-2 4294967294 8000000d 254 10",
    '"[%5d|%-5d|%05d]", REC->n, REC->n, REC->n': "[   -2|-2   |-0002]",
    '"[%.3d|%#6x|%X|%c%%]", 7, 26, 26, 65': "[007|  0x1a|1A|A%]",
    '"%s %s", __get_str(path), __get_rel_str(near)': "/a/name name",
    '"%s %s", REC->comm, REC->where': "full a constant",
    '"[%6s|%-6s|%.*s]", REC->comm, REC->comm, 2, REC->comm': "[  full|full  |fu]",
    '"%u %s", REC->list[1] + 2 * 3, REC->wide & 2 ? "on" : "off"': "521 off",
    '"%s", __print_flags(REC->wide, "|", { 5, "A" }, { 1, "B" }, { (gfp_t)8UL, "C" })': "A|C|0x80000000",
    '"%s", __print_symbolic(REC->list[0], { 0, "A" }, { 1, "B" })': "B",
    '"%s", __print_symbolic(REC->list[1], { 0, "A" }, { 1, "B" })': "0x203",
    '"%s %s", __print_hex(REC->ip, 3), __print_hex_str(REC->ip, 3)': "20 01 0d 20010d",
    '"%pI4 %pI6c %pM", REC->four, REC->ip, REC->mac': "32.1.13.184 2001:db8::1 20:01:0d:b8:00:00",
    '"%pISpc %pU", REC->peer, REC->ip': "10.0.0.1:8080 20010db8-0000-0000-0000-000000000001",
    '"%s %s", __get_cpumask(cpus), __get_bitmask(cpus)': "0-1,3,32 00000001,0000000b",
    '"%s", __print_array(REC->list, 2, 2)': "{0x1,0x203}",
    '"%p %p %pS", (struct page *)base + REC->list[0], (void *)0, REC->where': "0x1 (nil) 0xc0001000",
}
# Here the reference is C, or the rule that output is printable.
OWN = {
    '"%s %lld %d", REC->n < 0 ? "error" : "fine", (s64)REC->n / 2, REC->n >> 1': "error -1 -1",
    '"%d %d %d", REC->n < 1u, 10 - 4 - 3, REC->wide & (4 | 2 | 16)': "0 3 4",
    '"%s", __print_symbolic(0, { ONLY_THE_KERNEL_KNOWS, "A" })': "0x0",
    '"a\\tb" "%s\\n", REC->hostile': "a b?[?J",
    '"%*pbl", 64, __get_dynamic_array(cpus)': "0-1,3,32",
}
NOT_FOLLOWED = [
    '"%d", ({ int a = REC->n; a; })',
    '"%d", function(REC->n)',
    '"%d", jiffies - REC->n',
    '"%d", REC->missing',
    '"%d %d", REC->n',
    '"%n", REC->n',
    '"%d", 1 / (REC->n + 2)',
    '"%d", REC->list[REC->n]',
    '"%s", __print_hex(REC->ip, REC->wide)',
    f'"%d", {"(" * 50_000}1{")" * 50_000}',
    f'"%d", REC->n{" + 1" * 50_000}',
    f'"%d", {"1 ? 1 : " * 50_000}1',
]
NUMBER = [Field("int n", "i")]


class Formats(Case):
    def write(self, kernel: Kernel, fields: list[Field], raw: bytes, print_formats: list[str]) -> None:
        formats = [format_file(i + 1, fields, text) for i, text in enumerate(print_formats)]
        samples = [(i + 1, raw) for i in range(len(formats))]
        recording = kernel.recording(samples, kernel.tracing_data(formats, STRINGS))
        (self.folder / "perf.data").write_bytes(recording)

    def printed(self) -> list[str]:
        return self.wick("script", "-F", "trace").out.splitlines()

    def test_each_byte_order_and_word_size(self) -> None:
        cases = SHARED | OWN | {'"%lu", -1L': ""}
        for kernel in KERNELS:
            with self.subTest(kernel):
                cases['"%lu", -1L'] = str(256**kernel.long_size - 1)
                self.write(kernel, *specimen(kernel), list(cases))
                self.assertEqual(self.printed(), list(cases.values()))

    def test_the_reference_agrees(self) -> None:
        self.write(Kernel(), *specimen(Kernel()), list(SHARED))
        printed = self.call(new_perf(), "script", "-F", "trace").out
        self.assertEqual(printed.splitlines(), list(SHARED.values()))

    def test_fields_are_listed_where_the_format_cannot_be_followed(self) -> None:
        self.write(Kernel(), *specimen(Kernel()), NOT_FOLLOWED)
        lines = self.printed()
        self.assertEqual(lines, lines[:1] * len(NOT_FOLLOWED))
        self.assertRegex(
            lines[0],
            r"^\[FAILED TO PARSE\] path=/a/name near=name cpus=ARRAY\[0b, 00, .*\] n=-2 wide=0x8000000d "
            r"where=0xc0001000 comm=full list=ARRAY\[01, 00, 03, 02\] .* hostile=ARRAY\[1b, 5b, 0a, 4a\]$",
        )

    def test_merged_recordings_keep_their_own_formats(self) -> None:
        for name, kernel in (("a", Kernel("<")), ("b", Kernel(">"))):
            self.write(kernel, NUMBER, kernel.pack("i", 7), [f'"{name}=%d", REC->n'])
            (self.folder / "perf.data").rename(self.folder / name)
        self.assertEqual(self.wick("script", "-F", "trace", "-i", "a", "-i", "b").out, "a=7\nb=7\n")

    def test_choice_of_the_field(self) -> None:
        self.write(Kernel(), NUMBER, b"\7\0\0\0", ['"n=%d", REC->n'])
        self.assertEqual(self.wick("script").out, self.wick("script", "-F", "-trace").out[:-1] + "n=7\n")
        self.assert_refused(self.attempt("script", "-F", "sw:trace"), "only tracepoints")


class Damage(Case):
    kernel = Kernel()
    good = format_file(1, NUMBER, '"n=%d", REC->n')

    def read(self, tracing_data: bytes | None, raw: bytes = b"\7\0\0\0") -> Result:
        samples = [(1, b"\7\0\0\0"), (2, raw), (2, raw)]
        (self.folder / "perf.data").write_bytes(self.kernel.recording(samples, tracing_data))
        return self.attempt("script", "-F", "trace")

    def test_missing_formats_are_told_once(self) -> None:
        for tracing_data, text in ((None, "\n\n\n"), (self.kernel.tracing_data([self.good]), "n=7\n\n\n")):
            result = self.read(tracing_data)
            self.assertEqual((result.status, result.out), (0, text))
            self.assertRegex(result.err, r"\Aperfwick: .* are not printed: perf.data lacks .*\n\Z")

    def test_tracing_data_that_is_cut_short(self) -> None:
        result = self.read(self.kernel.tracing_data([self.good, format_file(2, NUMBER, '""')])[:-30])
        self.assertEqual(result.out, "n=7\n\n\n")
        self.assert_refused(result, "formats in perf.data: they are damaged")

    def test_a_damaged_field(self) -> None:
        damaged = format_file(2, NUMBER, '""').replace("offset:8", "offset:-8")
        result = self.read(self.kernel.tracing_data([self.good, damaged]))
        self.assertEqual(result.out, "n=7\n\n\n")
        self.assert_refused(result, "the format of .* in perf.data: its field number 2 is damaged")

    def test_fields_beyond_the_sample(self) -> None:
        for field in (Field("char s[64]", "64s"), Field("__data_loc char[] s", "I")):
            formats = [self.good, format_file(2, [field], '"%s", REC->s')]
            result = self.read(self.kernel.tracing_data(formats), self.kernel.pack("I", 5 << 16 | 8))
            self.assertEqual(result.out, "n=7\n\n\n")
            self.assert_refused(result, "perf.data: it is damaged: 2 records are too short")


class ThisKernel(Case):
    def record(self, *options: str) -> Result:
        need_sampling("kernel")
        events = "sched:sched_switch sched:sched_process_exec syscalls:sys_enter_openat kmem:kmalloc"
        words = [f"--event={event}" for event in (*events.split(), "kmem:mm_page_alloc")]
        result = self.start(new_perf(), "record", *words, *options, "--", "sleep", "0.01").finish()
        if result.status:
            self.skipTest("perf may not record these tracepoints")
        return result

    def compare(self, *words: str, leaving_out: str = "^$") -> None:
        texts = self.wick("script", *words).out, self.call(new_perf(), "script", *words).out
        self.assertRegex(texts[0], r"(?s)filename=/\S*sleep.*call_site=\w")
        ours, theirs = (re.sub(leaving_out, "", text).splitlines() for text in texts)
        self.assertEqual(ours, theirs)

    def test_file(self) -> None:
        self.record()
        self.compare()
        self.compare("-F", "+ip,+sym")

    def test_each_of_merged_recordings_names_the_kernels_functions(self) -> None:
        for name in "ab":
            self.record("-o", name)
        first, second = (self.wick("script", "-i", name).out for name in "ab")
        self.assertRegex(second, r"call_site=\w")
        self.assertEqual(self.wick("script", "-i", "a", "-i", "b").out, first + second)

    def test_pipe(self) -> None:
        """In a pipe perf names no function."""
        (self.folder / "perf.data").write_bytes(self.record("-o", "-").data)
        self.compare(leaving_out=r"call_site=\S+")

    def test_call_chains(self) -> None:
        """The two name some return addresses differently."""
        self.record("-g")
        self.compare("--no-inline", leaving_out=r" \S+\+0x\w+(?= \()")
        self.compare("-G")
