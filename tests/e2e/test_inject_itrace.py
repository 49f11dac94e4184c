"""inject --itrace, judged by the stepped instructions and by perf's own inject --itrace."""

import os
import re
import shutil
from pathlib import Path

import perfdata
from edited import TRACE_INDEX, Edited, Whole
from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf
from perfdata_writer import Form, Writer
from test_inject_guest import GuestCase, words_of
from written import CLASSIC

PT = FIXTURES / "intel-pt"
SYMFS = PT / "symfs"
STEPPED = (PT / "truth/work.ips").read_text().split()
SWITCH, AUXTRACE_INFO = 15, 70
EXTRA_FIELDS = {
    "l": ["-F", "+brstack"],
    "o": ["-F", "hw:time,period,event,ip,iregs", "-F", "raw:time,period,event,ip,iregs,addr,weight,data_src"],
}


class Decoding(Case):
    def inject(self, name: str, *words: Word, output: str = "ours") -> str:
        return self.wick("inject", "-f", "--symfs", SYMFS, "-i", PT / name, "-o", output, *words).err

    def addresses(self, reader: Word = PERFWICK, name: str = "ours") -> list[str]:
        return self.call(reader, "script", "-i", name, "-F", "ip").out.split()


class AgainstPerf(Decoding):
    def setUp(self) -> None:
        self.perf = new_perf()
        super().setUp()
        self.call(self.perf, "buildid-cache", "--add", SYMFS / "bin/work")

    def shown(self, name: str, letters: str) -> tuple[list[str], list[str]]:
        attrs = self.call(self.perf, "script", "--header-only", "-i", name).out
        events = re.findall(r"^# event.*", re.sub(r", size = \d+", "", attrs), re.MULTILINE)
        extra = [word for letter in letters for word in EXTRA_FIELDS.get(letter, [])]
        return events, self.call(self.perf, "script", "--ns", "-i", name, *extra).out.splitlines()

    def compare(self, source: Path, letters: str, *words: str) -> None:
        """perf's inject has no --symfs, and finds the program by the build ID that -b adds."""
        self.wick("inject", "-f", "-b", "--symfs", SYMFS, "-i", source, "-o", "listed")
        flag = f"--itrace={letters}" if letters else "--itrace"
        self.wick("inject", "-i", "listed", "-o", "ours", flag, *words)
        # perf leaves a thread its trace until the switch is done only if it knows where that would be.
        (self.folder / "kallsyms").write_text("ffffffffb9600000 T _text\nffffffffb9600010 T __switch_to\n")
        self.call(self.perf, "inject", "-i", "listed", "-o", "theirs", "--kallsyms=kallsyms", flag, *words)
        events, lines = self.shown("theirs", letters)
        self.assertTrue(lines)
        self.assertEqual(self.shown("ours", letters), (events, lines))

    def test_every_fixture(self) -> None:
        for source in sorted(PT.glob("*.data")):
            with self.subTest(source.name):
                self.compare(source, "")

    def test_letters(self) -> None:
        cases = {
            "timing": ("i1i", "i500ns", "be", "cr", "i100ig", "i100il8", "p", "y50i"),
            "timeless": ("i10ig4",),
            "overflow": ("i7ie",),
            "event-trace": ("Ie",),
            "pebs-only": ("o",),
            "pebs-two-events": ("o",),
        }
        for name, all_letters in cases.items():
            for letters in all_letters:
                with self.subTest(name, letters=letters):
                    self.compare(PT / f"{name}.data", letters)

    def test_strip(self) -> None:
        self.compare(PT / "timing.data", "i100ile", "--strip")

    def test_real_recording(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        self.compare(Path(os.environ["PERFWICK_CORPUS"]).resolve() / "quipper/perf.data.intel_pt-4.14", "qi")


class AgainstSteps(Decoding):
    def test_files(self) -> None:
        for name in ("basic.data", "timing.data", "timeless.data"):
            with self.subTest(name):
                self.assertEqual(self.inject(name, "--itrace=i1ie"), "")
                self.assertEqual(self.addresses(), STEPPED)
                self.assertEqual(self.addresses(old_perf()), STEPPED)
                written = Edited(self.folder / "ours")
                self.assertEqual(written.of_kind(perfdata.AUXTRACE, AUXTRACE_INFO), [])
                self.assertNotIn(TRACE_INDEX, written.features)

    def test_pipes(self) -> None:
        command = '"$0" inject -f -i "$1" | "$0" inject --symfs "$2" --itrace=i1i | "$3" script -i - -F ip'
        for reader in (PERFWICK, old_perf()):
            shown = self.call("sh", "-c", command, PERFWICK, PT / "timing.data", SYMFS, reader).out
            self.assertEqual(shown.split(), STEPPED)

    def test_views_show_what_they_show_of_the_trace(self) -> None:
        self.inject("timing.data", "--itrace=i10ig")
        for view in (["script", "--ns"], ["report", "--stdio", "-q"], ["flame", "-o", "out.folded"]):
            shown = []
            for source in (["ours"], [str(PT / "timing.data"), "--itrace=i10ig"]):
                text = self.wick(*view, "-f", "--symfs", SYMFS, "-i", *source).out
                shown.append((self.folder / "out.folded").read_text() if "flame" in view else text)
            self.assertIn("fib", shown[0])
            self.assertEqual(*shown)

    def names(self, *words: Word) -> list[str]:
        text = self.wick("script", "-F", "time,ip,sym", "-i", "ours", *words).out
        return re.findall(r"[a-z_]\w+$", text, re.MULTILINE)

    def test_other_options_apply_to_the_samples(self) -> None:
        self.inject("basic.data", "--itrace=i10ig")
        names = self.names("--symfs", SYMFS)
        self.assertIn("fib", names)
        self.inject("basic.data", "--itrace=i10ig", "--sample-buildids", "--embed-symbols", "-z")
        self.assertEqual(self.names(), names)
        for flag in ("-b", "-B"):
            self.inject("basic.data", "--itrace=i10ig", flag)
            self.assertIn("/bin/work", self.wick("buildid-list", "-i", "ours").out)
            self.assertEqual(self.names("--symfs", SYMFS), names)

    def test_parts_of_the_time_can_be_chosen(self) -> None:
        self.inject("timing.data", "--itrace=i1i")
        words = ["script", "-i", "ours", "-F", "ip", "--time"]
        first, second = (self.wick(*words, part).out.split() for part in ("50%/1", "50%/2"))
        self.assertTrue(first and second)
        self.assertEqual(first + second, STEPPED)

    def test_errors_stay(self) -> None:
        self.assertIn("overflow", self.inject("overflow.data", "--itrace=be").lower())
        for reader in (PERFWICK, old_perf()):
            shown = self.call(reader, "script", "-i", "ours").out
            self.assertEqual(shown.count("code 7: Overflow packet"), 1)

    def test_strip(self) -> None:
        """The recording gets a sample of its own, and a switch."""
        given = Edited(PT / "pebs-only.data")
        (start,) = given.of_kind(12)
        thread_and_time, cpu, identifier = start.body[8:24], start.body[24:32], start.body[32:]
        sample = Whole(perfdata.SAMPLE, perfdata.IN_USER, identifier + bytes(8) + thread_and_time + cpu)
        switch = Whole(SWITCH, 0, start.body)
        given.records += [sample, switch]
        given.save(self.folder / "given")
        for words, kept in (([], {sample, switch}), (["--strip"], set())):
            self.wick("inject", "--symfs", SYMFS, "-i", "given", "-o", "ours", "--itrace=o", *words)
            written = Edited(self.folder / "ours")
            self.assertEqual(set(written.records) & {sample, switch}, kept)
            self.assertEqual(len(written.of_kind(perfdata.SAMPLE)), 25 + len(kept) // 2)

    def test_refusals(self) -> None:
        self.assert_refused(self.attempt("inject", "--strip", "-i", PT / "basic.data"), "needs --itrace")
        self.assert_refused(self.attempt("inject", "--itrace=!", "-i", PT / "basic.data"), "--itrace")
        given = Edited(PT / "basic.data")
        (info,) = given.of_kind(AUXTRACE_INFO)
        given.records[given.records.index(info)] = info._replace(body=b"\3" + info.body[1:])
        given.save(self.folder / "arm")
        self.assert_refused(self.attempt("inject", "-q", "--itrace", "-i", "arm", "-o", "ours"), "Intel PT")
        fields = perfdata.Field.IP | perfdata.Field.TID | perfdata.Field.AUX
        (self.folder / "pieces").write_bytes(bytes(Writer(Form(), CLASSIC._replace(fields=fields))))
        self.assert_refused(self.attempt("inject", "--itrace", "-i", "pieces", "-o", "ours"), "--aux-sample")
        self.assertEqual(self.files(), ["arm", "pieces"])

    def test_without_a_trace(self) -> None:
        for source in sorted(FIXTURES.glob("perfwick-0.1/*.data")):
            with self.subTest(source.name):
                result = self.wick("inject", "-f", "--itrace", "-i", source, "-o", "ours")
                self.assertIn("no hardware trace", result.err)
                self.assertEqual(*(self.wick("script", "-f", "-i", name).out for name in ("ours", source)))


class InGuests(GuestCase):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(PT / "guest-injected", self.folder / "joined")

    def test_samples_keep_their_vcpu(self) -> None:
        self.wick("inject", "-i", "joined", "-o", "out", "--guestmount", "mnt", "--itrace=be")
        fields = "hw:machine_pid,vcpu,comm,tid,cpu,time,ip,addr"
        words = ["script", "--guestmount", "mnt", "--ns", "-F", fields, "-i"]
        expected = words_of(self.wick(*words, "joined", "--itrace=be").out)
        self.assertIn(["VM:", "7000", "VCPU:001"], [line[:3] for line in expected])
        for reader in (PERFWICK, old_perf()):
            self.assertEqual(words_of(self.call(reader, *words, "out").out), expected)

    def test_kernels_come_along_unless_stripped(self) -> None:
        words = ["inject", "-i", "joined", "--guestmount", "mnt", "--itrace=i1i", "-o"]
        self.wick(*words, "out", "--embed-symbols")
        self.assertTrue((self.folder / "out/kcore_dir__7000/kallsyms").exists())
        self.assertIn("vcpu_enter", self.wick("report", "--stdio", "-i", "out").out)
        self.wick(*words, "stripped", "--strip")
        self.assertTrue((self.folder / "stripped").is_file())
