"""inject carries a hardware trace along, so that perf decodes it as before."""

import os
import shutil
from pathlib import Path

import perfdata
from edited import TRACE_INDEX, Edited
from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf, wait_until
from perfdata_writer import Form, Writer
from readelf import describe
from written import CLASSIC

PT = FIXTURES / "intel-pt"
SYMFS = PT / "symfs"
AUXTRACE_INFO = 70
STEPPED = (PT / "truth/work.ips").read_text().split()


def tree(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Carrying(Case):
    def inject(self, source: Word, output: str, *words: Word) -> Path:
        """An output called "piped" has the form of a pipe."""
        target = "-" if output == "piped" else output
        result = self.wick("inject", "-f", "--symfs", SYMFS, "-i", source, "-o", target, *words)
        self.assertEqual(result.err, "")
        if target == "-":
            (self.folder / output).write_bytes(result.data)
        return self.folder / output

    def decoded(self, perf: str, path: Path) -> list[str]:
        command = 'cat "$2" | "$0" script --symfs "$1" --itrace=i1ie -F ip -i "$3"'
        source = "-" if path.name == "piped" else path
        return self.call("sh", "-c", command, perf, SYMFS, path, source).out.split()

    def test_files_and_pipes(self) -> None:
        for source in sorted(PT.glob("*.data")):
            with self.subTest(source.name):
                piped = self.inject(source, "piped")
                self.call("sh", "-c", 'cat piped | "$0" inject -o back', PERFWICK)
                given = Edited(source)
                for path in (self.inject(source, "copy"), piped, self.folder / "back"):
                    copy = Edited(path)
                    self.assertEqual(copy.of_kind(perfdata.AUXTRACE), given.of_kind(perfdata.AUXTRACE))
                    self.assertLessEqual(set(given.records), set(copy.records))
                    if path != piped:
                        self.assertEqual(copy.features[TRACE_INDEX], copy.true_index())

    def check_decoding(self, perf: str) -> None:
        for name in ("timing", "timeless"):
            for output, *words in (["copy"], ["copy", "-z"], ["copy", "-B"], ["piped"]):
                with self.subTest(name, output=output, words=words):
                    copy = self.inject(PT / f"{name}.data", output, *words)
                    self.assertEqual(self.decoded(perf, copy), STEPPED)

    def test_perfwick_decodes(self) -> None:
        self.check_decoding(str(PERFWICK))

    def test_old_perf_decodes(self) -> None:
        self.check_decoding(old_perf())

    def test_new_perf_decodes(self) -> None:
        self.check_decoding(new_perf())

    def test_every_mapped_binary_is_listed(self) -> None:
        for flag in ("-b", "-B", "--buildid-all", "--mmap2-buildid-all"):
            with self.subTest(flag):
                listing = self.wick("buildid-list", "-i", self.inject(PT / "basic.data", "copy", flag)).out
                self.assertEqual(listing.split(), [describe(SYMFS / "bin/work").build_id.hex(), "/bin/work"])

    def test_options_that_would_spoil_it(self) -> None:
        for source in (PT / "basic.data", self.inject(PT / "basic.data", "piped")):
            for flag in ("--sample-buildids", "--sample-addresses", "--embed-symbols"):
                result = self.attempt("inject", "-f", flag, "-i", source, "-o", "out")
                self.assert_refused(result, f"hardware trace.*{flag} needs --itrace")
        self.assertEqual(self.files(), ["piped"])

    def test_samples_with_pieces_are_not_compressed(self) -> None:
        out = Writer(Form(), CLASSIC._replace(fields=CLASSIC.fields | perfdata.Field.AUX))
        out.records += map(bytes, Edited(PT / "basic.data").of_kind(AUXTRACE_INFO))
        (self.folder / "pieces").write_bytes(bytes(out))
        self.assert_refused(self.attempt("inject", "-z", "-i", "pieces", "-o", "out"), "after -z")
        self.assertEqual(self.files(), ["pieces"])
        self.inject("pieces", "out")

    def test_cut_inside_a_piece(self) -> None:
        whole = self.inject(PT / "basic.data", "piped").read_bytes()
        (trace,) = [record.trace for record in Edited(PT / "basic.data").of_kind(perfdata.AUXTRACE)]
        (self.folder / "cut").write_bytes(whole[: whole.index(trace) + 200])
        self.assert_refused(self.attempt("inject", "-i", "cut", "-o", "out"), "cut short")
        self.assertEqual(Edited(self.folder / "out").of_kind(perfdata.AUXTRACE)[0].trace, trace[:200])

    def test_real_recordings(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        source = Path(os.environ["PERFWICK_CORPUS"]).resolve() / "quipper/perf.data.intel_pt-4.14"
        self.wick("inject", "-f", "-i", source, "-o", "copy")
        words = [new_perf(), "script", "-f", "--itrace=qi", "--ns", "-F", "comm,tid,cpu,time,event,ip", "-i"]
        expected = self.call(*words, source).out
        self.assertGreater(expected.count("\n"), 10000)
        self.assertEqual(self.call(*words, "copy").out, expected)


class Folders(Case):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(PT / "guest-injected", self.folder / "in")
        self.given = tree(self.folder / "in")

    def assert_is_copy(self, name: str) -> None:
        copy = tree(self.folder / name)
        self.assertEqual(copy | {"data": b""}, self.given | {"data": b""})
        records = Edited(self.folder / name).records
        self.assertLessEqual(set(Edited(PT / "guest-injected").records), set(records))

    def test_kernels_come_along(self) -> None:
        (self.folder / "out").write_text("earlier")
        self.wick("inject", "-i", "in", "-o", "out")
        self.assert_is_copy("out")
        self.assertEqual((self.folder / "out.old").read_text(), "earlier")
        for name in ("out", "out/"):
            self.wick("inject", "-i", "in", "-o", name)
            self.assert_is_copy("out")
            self.assert_is_copy("out.old")
        self.assertEqual(self.files(), ["in", "out", "out.old"])

    def test_onto_the_input(self) -> None:
        self.wick("inject", "-i", "in", "-o", "in")
        self.assert_is_copy("in")
        for output in ("in", "in/"):
            self.assert_refused(self.attempt("inject", "-i", "in.old", "-o", output), "place of the input")
        self.assert_refused(self.attempt("inject", "-i", "in.old", "-o", "in.old/data"), "part of the input")
        self.assertEqual(tree(self.folder / "in.old"), self.given)

    def test_other_folders_are_spared(self) -> None:
        for name in ("out", "out.old"):
            (self.folder / name).mkdir()
        for name in ("out.old", "out"):
            (self.folder / name / "thesis").write_text("precious")
            before = tree(self.folder)
            result = self.attempt("inject", "-i", "in", "-o", "out")
            self.assert_refused(result, f"{name} is in the way.*thesis")
            self.assertEqual(tree(self.folder), before)

    def test_familiar_names_do_not_make_a_recording(self) -> None:
        for path in ("data/thesis", "data", "data.2024", "kcore_dir/vmlinux", "kcore_dir_notes/kcore"):
            with self.subTest(path):
                precious = self.folder / "out.old" / path
                precious.parent.mkdir(parents=True)
                precious.write_text("precious")
                (self.folder / "out").write_text("earlier")
                for source in ("in", PT / "basic.data"):
                    self.assert_refused(self.attempt("inject", "-f", "-i", source, "-o", "out"), "in the way")
                self.assertEqual(precious.read_text(), "precious")
            shutil.rmtree(self.folder / "out.old")

    def test_what_is_empty_does_not_displace_the_old_one(self) -> None:
        shutil.copytree(self.folder / "in", self.folder / "out.old")
        for make in (Path.mkdir, Path.touch):
            make(self.folder / "out")
            self.wick("inject", "-i", "in", "-o", "out")
            self.assertEqual(tree(self.folder / "out.old"), self.given)
            shutil.rmtree(self.folder / "out")

    def test_a_link_is_moved_and_never_followed(self) -> None:
        shutil.copytree(self.folder / "in", self.folder / "elsewhere")
        (self.folder / "out").symlink_to("elsewhere")
        self.wick("inject", "-i", "in", "-o", "out/")
        self.assertTrue((self.folder / "out.old").is_symlink())
        self.wick("inject", "-i", "in", "-o", "out/")
        self.assertEqual(tree(self.folder / "elsewhere"), self.given)

    def test_a_file_takes_the_place_of_a_folder(self) -> None:
        words = ("inject", "-f", "-i", PT / "basic.data", "-o")
        self.assert_refused(self.attempt(*words, "in/"), "directory")
        self.wick(*words, "in")
        self.assertEqual(tree(self.folder / "in.old"), self.given)
        self.wick(*words, "in")
        self.assertEqual(tree(self.folder).keys(), {"in", "in.old"})

    def test_failure_leaves_nothing(self) -> None:
        (self.folder / "in/kcore_dir/strange").mkdir()
        self.assert_refused(self.attempt("inject", "-i", "in", "-o", "out"), "strange")
        self.assertEqual(self.files(), ["in"])

    def test_a_signal_leaves_no_half_made_folder(self) -> None:
        os.truncate(self.folder / "in/kcore_dir/kcore", 128 << 20)
        job = self.start(PERFWICK, "inject", "-i", "in", "-o", "out")
        wait_until(lambda: any(self.folder.glob("out*/kcore_dir")), "the copying")
        job.process.terminate()
        job.finish()
        self.assertEqual(self.files(), ["in", "out"])

    def test_pipe_says_what_it_lacks(self) -> None:
        self.assertIn("kcore_dir cannot go through a pipe", self.wick("inject", "-i", "in").err)
