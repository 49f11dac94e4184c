"""Intel PT's terms and address filters on a mock sysfs, against perf and readelf."""

import re
import shutil
from pathlib import Path

from harness import FIXTURES, Case, new_perf, old_perf, tool
from machines import mock_sysfs
from readelf import describe
from tracing import TracingCase

PT = "bus/event_source/devices/intel_pt"
SOURCES = {
    "a.c": "static int twin(int x) { return x + 1; }\nint first(int x) { return twin(x); }\n",
    "b.c": "#include <stdio.h>\nint first(int);\nint twin(int x) { return x * x * 3; }\n"
    'int named(void) __asm__("_ZN2ns1fEi");\nint named(void) { return 4; }\n'
    '__asm__(".text\\n.globl label\\nlabel: nop; nop; ret");\n'
    'int main(void) { puts(""); return first(1) + twin(2); }\n',
}


class PtCase(Case):
    def machine(self, **caps):
        folder = mock_sysfs(self.folder / "sys", "atom")
        for name, value in caps.items():
            (folder / PT / "caps" / name).write_text(f"{value}\n")
        return {"SYSFS_PATH": str(folder)}

    def plan(self, env, *words):
        result = self.wick("record", "--dry-run", *words, "true", env=env)
        return result.out + result.err

    def assert_blames(self, env, words, cause, marked):
        result = self.attempt("record", "--dry-run", *words, "true", env=env)
        self.assertNotEqual(result.status, 0)
        message, text, caret = result.err.splitlines()[:3]
        self.assertIn(cause, message)
        self.assertEqual(text[caret.index("^") : len(caret)], marked)


def config_in(text):
    return int(re.search(r"type +88\b.*?config +(\w+)", text, re.S)[1], 16)


class Terms(PtCase):
    def test_the_default_is_that_of_real_recordings(self):
        env = {"SYSFS_PATH": str(FIXTURES / "intel-pt/mock-sysfs")}
        self.assertEqual(config_in(self.plan(env, "-e", "intel_pt//")), 0x300E601)
        self.assertEqual(config_in(self.plan(env, "-e", "intel_pt/branch=0/u")), 0x300C601)

    def test_configs_are_perfs(self):
        terms = ("cyc,cyc_thresh=13", "mtc=0,tsc=0,noretcomp", "mtc_period=9,psb_period=0")
        cases = [({}, text) for text in (*terms, "config=0x2001,cyc", "ptw,fup_on_ptw,pwr_evt,event,notnt")]
        limits = [{"mtc": 0}, {"psb_cyc": 0}, {"mtc_periods": 0}, {"mtc_periods": "c0", "psb_periods": 7}]
        for caps, text in cases + [(caps, "") for caps in limits]:
            with self.subTest(caps=caps, terms=text):
                env, event = self.machine(**caps), f"intel_pt/{text}/u"
                theirs = self.start(new_perf(), "stat", "-vv", "-e", event, "true", env=env).finish()
                self.assertEqual(config_in(self.plan(env, "-e", event)), config_in(theirs.err))

    def test_each_gated_term_needs_its_capability(self):
        gates = {
            "psb_cyc": ("cyc", "cyc_thresh=1", "psb_period=1"),
            "mtc": ("mtc", "mtc_period=3"),
            "ptwrite": ("ptw", "fup_on_ptw"),
            "power_event_trace": ("pwr_evt",),
            "event_trace": ("event",),
            "tnt_disable": ("notnt",),
        }
        for cap, terms in gates.items():
            env = self.machine(**{cap: 0})
            for term in terms:
                with self.subTest(term):
                    self.assert_blames(env, ("-e", f"intel_pt/tsc,{term}/"), f"caps/{cap} is 0", term)
                    self.plan(env, "-e", f"intel_pt/{term.partition('=')[0]}=0/")

    def test_mistakes(self):
        env = self.machine(mtc_periods=248)
        for events, cause, marked in (
            ("intel_pt/mtc_period=4/", "allows 3, 6, 9", "mtc_period=4"),
            ("intel_pt/mtc_period=0/", "allows 3, 6, 9", "mtc_period=0"),
            ("intel_pt/cyc,cyc_thresh=14/", "allows 0-13", "cyc_thresh=14"),
            ("intel_pt/psb_period=6/", "allows 0-5", "psb_period=6"),
            ("intel_pt/config=0x105/", "bits 0x104", "config=0x105"),
            ("intel_pt/fup_on_ptw/", "give ptw too", "fup_on_ptw"),
            ("intel_pt//u,intel_pt//k", "one intel_pt event", "intel_pt//k"),
            ("intel_pt:u", "two slashes", "intel_pt"),
        ):
            with self.subTest(events):
                self.assert_blames(env, ("-e", events), cause, marked)
        self.assert_blames(env, ("-e", "intel_pt//", "-e", "intel_pt//k"), "one intel_pt", "intel_pt//k")

    def test_branch_gets_the_pt_that_it_needs(self):
        text = self.plan(self.machine(), "-e", "intel_pt/pt=0,branch/")
        self.assertIn("using pt=1", text)
        self.assertEqual(config_in(text), 0x300E601)

    def test_only_record_takes_a_trace(self):
        for events in ("intel_pt//", "cycles/aux-output/p"):
            result = self.attempt("stat", "-e", events, "true", env=self.machine())
            self.assert_refused(result, "only perfwick record")

    def test_list(self):
        env = self.machine()
        ours, theirs = self.wick("list", "pmu", env=env), self.call(old_perf(), "list", "pmu", env=env)
        self.assertIn(next(line for line in theirs.out.splitlines() if "intel_pt//" in line), ours.out)


class Filters(PtCase):
    def setUp(self):
        super().setUp()
        self.env = self.machine()

    def program(self, *flags):
        for name, text in SOURCES.items():
            (self.folder / name).write_text(text)
        self.call(tool("cc"), *flags, *SOURCES, "-o", "program")
        return (self.folder / "program").resolve()

    def resolved(self, *filters, events="intel_pt//"):
        words = [word for text in filters for word in ("--filter", text)]
        (found,) = re.findall(r"^filter: (.*)", self.plan(self.env, "-e", events, *words), re.M)
        return found

    def assert_as_perf(self, *filters):
        for text in filters:
            with self.subTest(text):
                # It goes on to fail, as the kernel has no such PMU.
                words = ("record", "-v", "-e", "intel_pt//", "--filter", text, "true")
                theirs = self.start(new_perf(), *words, env=self.env).finish().err
                self.assertEqual([self.resolved(text)], re.findall("Address filter: (.*)", theirs))

    def test_symbols_are_at_readelfs_offsets(self):
        for flag in ("-pie", "-no-pie"):
            path = self.program(flag)
            functions = describe.__wrapped__(path).functions
            first, main, named = functions["first"], functions["main"], functions["_ZN2ns1fEi"]
            for text, span in (
                ("main", main),
                ("first / main", range(first.start, main.stop)),
                ("twin #2", functions["twin"]),
                ("ns::f", named),
                ("ns::f(int)", named),
                ("_ZN2ns1fEi", named),
                ("*", range(path.stat().st_size)),
            ):
                with self.subTest(text):
                    wanted = f"filter {span.start:#x}/{len(span):#x}@{path}"
                    self.assertEqual(self.resolved(f"filter {text} @ program"), wanted)

    def test_a_program_as_in_perf(self):
        self.program("-no-pie")
        (self.folder / "link").symlink_to("program")
        self.assert_as_perf(
            "filter main @ ./link",
            "filter twin #1 @program,tracestop twin #g @program",
            "filter twin #0 / 010 @program stop twin #G / main @program",
            "start main @program , stop first @program",
            "filter 0x1000/32@program start 4096 / first @program",
            "filter * @program start * @program",
            "filter label @program filter puts@plt @program",
        )

    def test_the_kernel_as_in_perf(self):
        if not int(Path("/proc/kallsyms").read_text().splitlines()[-1].split()[0], 16):
            self.skipTest("the kernel hides its addresses")
        self.assert_as_perf(
            "filter schedule tracestop vfs_read #1 / vfs_write",
            "start vfs_read #g stop 0xffffffff81000000",
            "filter *",
        )

    def test_a_stripped_program_has_its_debug_files_symbols(self):
        self.program()
        wanted = self.resolved("filter twin #1 @program")
        self.call(tool("objcopy"), "--only-keep-debug", "program", "program.debug")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
        self.assertEqual(self.resolved("filter twin #1 @program"), wanted)
        (self.folder / "program.debug").unlink()
        words = ("-e", "intel_pt//", "--filter", "filter first @program")
        self.assert_blames(self.env, words, "stripped", "first")

    def test_options_add_up_for_the_leader_of_a_group(self):
        found = self.resolved("filter 1/2", "tracestop 3/4", events="{intel_pt//,cycles/aux-output/p}")
        self.assertEqual(found, "filter 0x1/0x2,stop 0x3/0x4")

    def test_mistakes(self):
        shutil.copy(self.program(), self.folder / "a b")
        (self.folder / "blank").symlink_to("a b")
        for text, cause, marked in (
            ("fliter 1/2", "did you mean 'filter'", "fliter"),
            ("filter 12ab/2", "not a number", "12ab"),
            ("filter 1/0x10000000000000000", "too large", "0x10000000000000000"),
            ("filter 0x1000", "needs a size", "filter 0x1000"),
            ("filter 1 /", "the size is missing", ""),
            ("filter mian @program", "did you mean 'main'", "mian"),
            ("filter twin @program", "2 symbols are called twin: #1 at 0x", "twin"),
            ("filter twin #3 @program", "the last is #2", "twin"),
            ("filter main / first @program", "before the start", "first"),
            ("filter * / 4 @program", "takes no size", "filter * / 4 @program"),
            ("filter main @absent", "cannot find absent", "absent"),
            ("filter main @a.c", "not an ELF file", "a.c"),
            ("filter main @blank", "no blank or comma", "filter main @blank"),
            ("filter 0x401000/8@program", "not an address", "filter 0x401000/8@program"),
            ("filter 1/1 filter 2/2 filter 3/3", "room for 2", "filter 3/3"),
        ):
            with self.subTest(text):
                self.assert_blames(self.env, ("-e", "intel_pt//", "--filter", text), cause, marked)
        words = ("-e", "intel_pt//", "--filter", "filter 1/2")
        self.assert_blames(self.machine(ip_filtering=0), words, "cannot filter", "filter 1/2")


class Recordings(TracingCase):
    def test_groups_that_take_turns_are_told_of_and_only_their_own_events_are_recorded(self):
        events = ("intel_pt//u", "cycles/aux-output/upp", "instructions:up")
        result = self.record("-v", *(word for event in events for word in ("-e", event)), "-c", 1000)
        self.assertEqual(result.status, 0, result.err)
        self.assertIn("they take turns", result.err)
        # The stand-in's events all read as 0.
        self.assertEqual(re.findall(r"(\S+) never ran", result.err), [events[0], events[2]])
        listed = self.call(old_perf(), "evlist").out
        self.assertEqual(re.findall(r"^[^#]\S*", listed, re.M), [*events, "dummy:u"])

    def test_the_resolved_filter_is_shown_and_recorded(self):
        path = (FIXTURES / "intel-pt/symfs/bin/work").resolve()
        start = describe(path).functions["_start"]
        wanted = f"filter {start.start:#x}/{len(start):#x}@{path}"
        result = self.record("-v", "-e", "intel_pt//u", "--filter", f"filter _start @ {path}")
        self.assertIn(f"Address filter: {wanted}\n", result.err)
        self.assertIn(wanted, self.call(old_perf(), "report", "-D").out)
