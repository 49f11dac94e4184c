"""Source lines in annotate: the right ones, or a word on why not."""

import os
import re
import shutil
import time
from pathlib import Path

from harness import Word, tool
from listings import ListingCase, parse
from programs import SOURCES

ORIGINAL = (SOURCES / "arithmetic.c").read_text()
LOOP = "for (unsigned long i = 0; i < count; i++) {"


class SourceCase(ListingCase):
    def compile(self, *flags: str, compiler: str = "gcc", text: str = ORIGINAL) -> Path:
        """Returns the source, which is older than the program."""
        source = self.folder / "build/src/app.c"
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_bytes(text.encode(errors="surrogateescape"))
        os.utime(source, (time.time() - 100,) * 2)
        self.call(tool(compiler), "-O2", "-gdwarf-5", "-Wl,--build-id", *flags, source, "-o", "app")
        self.sample_everywhere(self.folder / "app", ["churn"])
        return source

    def assert_found(self, *words: Word) -> None:
        result = self.wick("annotate", *words)
        self.assertEqual(result.err, "", words)
        self.assertIn(LOOP, result.out)

    def assert_told(self, notice: str, mark: str, *words: Word) -> str:
        """The instructions are shown all the same."""
        result = self.wick("annotate", *words)
        self.assertRegex(result.err, rf"\Aperfwick: [^\n]*{notice}[^\n]*\n\Z")
        self.assertRegex(result.out, rf"churn\(\) in \S+ \[{mark}\]")
        self.assertGreater(len(parse(result.out)[0].instructions), 20)
        return result.out


class Lines(SourceCase):
    def test_each_instruction_follows_its_line(self) -> None:
        for compiler in ("gcc", "clang"):
            self.compile(compiler=compiler)
            text = self.wick("annotate").out
            (listing,) = parse(text)
            for number, line in listing.lines:
                self.assertEqual(line, ORIGINAL.splitlines()[number - 1].strip())
            self.assertIn("No instruction is of this line", text)
            self.assertIn("mix() in app.c, inlined at app.c:22", listing.scopes)
            shown, current = [], 0
            for number, address in re.findall(r"(?m)^ +: (\d+) |^ +[\d.]+ : +(\w+):", text):
                current = int(number) if number else current
                shown += [current] * bool(address)
            answers = self.call(tool("llvm-addr2line"), "-e", "app", *map(hex, listing.instructions)).out
            wanted = [int(number) for number in re.findall(r":(\d+)", answers)]
            self.assertEqual([s for s, w in zip(shown, wanted, strict=True) if w], [w for w in wanted if w])

    def test_without_source(self) -> None:
        self.compile().unlink()
        result = self.wick("annotate", "--no-source")
        self.assertEqual((result.err, parse(result.out)[0].lines), ("", []))
        self.compile("-g0")
        self.assertIn("app has no source lines; build it with -g", self.wick("annotate").err)

    def test_missing_source_is_found_by_each_kind_of_remapping(self) -> None:
        source = self.compile()
        (self.folder / "build").rename(self.folder / "moved")
        self.assertIn("app.c:20", self.assert_told(f"{source} was not found.*--source-map", "missing"))
        old = f"{self.folder}/build"
        self.assert_found("--source-map", f"{old}=moved")
        self.assert_found("--source-map", f"{old}/=nowhere", "--source-map", f"{old}/src/=moved/src/")
        self.assert_found("--source-map", f"{source}=moved/src/app.c")
        self.assert_found("--prefix", "moved", "--prefix-strip", old.count("/"))
        self.assert_found("--prefix", "moved/src", "--prefix-strip", 99)
        self.assert_told(f"{source} was not found", "missing", "--source-map", f"{old[:-1]}=move")
        self.assert_told(
            f"else/src/app.c, which stands for {source}, was not", "missing", "--source-map", f"{old}=else"
        )

    def test_a_path_through_a_folder_that_is_gone(self) -> None:
        self.compile(f"-fdebug-prefix-map={self.folder}/build={self.folder}/gone/deeper/../../build")
        self.assert_found()
        (self.folder / "build").rename(self.folder / "moved")
        self.assert_found("--source-map", f"{self.folder}/build=moved")

    def test_relative_paths(self) -> None:
        self.compile(f"-fdebug-prefix-map={self.folder}=.")
        (self.folder / "moved").mkdir()
        (self.folder / "build").rename(self.folder / "moved/build")
        self.assert_told("src/app.c was not found", "missing")
        self.assert_found("--source-map", "=moved")
        for start in ("./build", "build"):
            self.assert_found("--source-map", f"{start}=moved/build")

    def test_a_checksum_settles_it(self) -> None:
        # Its padding differs with the length.
        for length in (55, 56, 64):
            source = self.compile(compiler="clang", text=ORIGINAL + " " * ((length - len(ORIGINAL)) % 64))
            os.utime(source, (time.time() + 100,) * 2)
            self.assert_found()
        source.write_text(ORIGINAL.replace("% 3", "% 4"))
        os.utime(source, (1000, 1000))
        self.assert_told("has changed since it was compiled, by its checksum", "changed")
        # The lines that a recording carries have no checksum.
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "kept.data")
        self.assert_told("by its checksum", "changed", "-i", "kept.data")

    def test_without_one_the_time_and_the_length_speak(self) -> None:
        source = self.compile("-gdwarf-4")
        self.assert_found()
        os.utime(source, (time.time() + 100,) * 2)
        self.assertIn(LOOP, self.assert_told("is newer than the binary", "may have changed"))
        source.write_text("".join(ORIGINAL.splitlines(keepends=True)[:21]))
        os.utime(source, (1000, 1000))
        self.assert_told("has changed since it was compiled: it ends before line", "changed")

    def test_a_binary_that_was_copied_after_the_edit(self) -> None:
        source = self.compile("-gdwarf-4")
        now = time.time()
        for path, later in ((source, 100), (self.folder / "app", 200)):
            os.utime(path, (now + later,) * 2)
        self.assert_told("is newer than the recording", "may have changed")

    def test_a_stored_binary_has_the_time_of_its_build(self) -> None:
        source = self.compile("-gdwarf-4")
        try:
            os.setxattr(source, "user.trial", b"1")
        except OSError:
            self.skipTest("this file system has no extended attributes")
        os.utime(self.folder / "app", (time.time() - 50,) * 2)
        self.wick("buildid-cache", "--add", "app")
        (self.folder / "app").unlink()
        self.assert_found()
        os.utime(source, (time.time() - 20,) * 2)
        self.assert_told("is newer than the binary", "may have changed")


class Traps(SourceCase):
    def test_only_ordinary_text_is_read(self) -> None:
        source = self.compile()
        source.unlink()
        os.mkfifo(source)
        self.assert_told("is not an ordinary file", "missing")
        for target in ("/dev/zero", "/proc/self/environ", self.folder):
            source.unlink()
            source.symlink_to(target)
            self.assert_told("is not an ordinary file", "missing")
        source.unlink()
        shutil.copy(self.folder / "app", source)
        self.assert_told("is not text", "missing")
        os.truncate(source, 1 << 36)
        self.assert_told("is larger than 32 MiB", "missing")

    def test_lines_stay_text(self) -> None:
        odd = "\x1b[2J\x9b\udc9b\udcff\u202e</script>\"';" + "long" * 10000
        self.compile("-w", text=ORIGINAL.replace(LOOP, f"{LOOP} /* {odd} */").replace("\n", "\r\n"))
        text = self.wick("annotate").data.decode()
        self.assertIn(LOOP + " /* ?[2J???????</script>\"';long", text)
        self.assertLess(max(map(len, text.splitlines())), 600)
        self.assertNotIn("?\n", text)

    def test_names_stay_text(self) -> None:
        odd = "\x1b[2J\n\udc9b\u202e</script>\"';"
        self.compile(f"-fdebug-prefix-map={self.folder}/build=/{odd}")
        names = [f"--redefine-sym={name}={name}{odd}" for name in ("churn", "divide", "sink")]
        self.call(tool("objcopy"), *names, "app", "renamed")
        recording = (self.folder / "perf.data").read_bytes()
        (self.folder / "perf.data").write_bytes(recording.replace(b"/app\0", b"/a\n\x1b\0"))
        (self.folder / "renamed").rename(self.folder / "a\n\x1b")
        result, tamed = self.wick("annotate", "-l", "-P"), "?[2J?????</script>\"';"
        for wanted in (f"<churn{tamed}>:", f"<divide{tamed}>", f"/{tamed}/src/app.c:", "/a?? for"):
            self.assertIn(wanted, result.data.decode())
        self.assertRegex(result.err, rf"\Aperfwick: /{re.escape(tamed)}/src/app.c was not found.*\n\Z")
        self.assertNotRegex(result.out, "[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")
