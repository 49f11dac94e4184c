"""The files that DWARF needs are found wherever they are kept. A wrong one is refused, and told of."""

import functools
import http.server
import re
import shutil
import struct
import threading
from pathlib import Path

from harness import Word, tool
from naming import SHARE, SPLIT_OFF, NamingCase, describe, own_offsets, write_recording
from programs import SamplingCase, build
from samples import assert_path, inside, read_samples

OTHER_BUILD = "-Dmiddle=impostor"


class FilesCase(NamingCase):
    def prepare(self, flags: str = "", then: str = "", compiler: str = "gcc") -> None:
        plain = describe(self.build(flags.replace("-gsplit-dwarf", ""), "plain", compiler))
        self.truth = self.judge(plain, own_offsets(plain))
        self.binary = describe(self.build(flags, compiler=compiler))
        self.run_all(then)
        write_recording(self.folder / "perf.data", self.binary, own_offsets(self.binary))

    def move(self, name: str, place: str) -> None:
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder / name, self.folder / place)

    def assert_whole(self, *options: Word, **more: object) -> None:
        self.assert_agree(self.binary, own_offsets(self.binary), self.read(*options, **more), self.truth)

    def assert_told(self, notices: str, reason: str) -> None:
        self.assertRegex(notices, rf"\A.*debug information is missing for \S*/pieces: .*{reason}.*\n\Z")

    def assert_only_lines(self, reason: str) -> None:
        """The innermost line stays, under the real function."""
        chains, notices = self.read()
        self.assertEqual([[line for _, line in chain] for chain in chains], [[c[0][1]] for c in self.truth])
        self.assert_told(notices, reason)


class Links(FilesCase):
    def test_to_another_build(self) -> None:
        for identity in ("sha1", "none"):
            with self.subTest(identity):
                self.prepare(f"-Wl,--build-id={identity}", SPLIT_OFF.replace("-S", "-g"))
                self.assert_whole("--symfs", "/")
                self.build(f"-Wl,--build-id={identity} {OTHER_BUILD}", "other")
                self.run_all("objcopy --only-keep-debug other names")
                chains, notices = self.read("--symfs", "/")
                self.assertEqual({(len(chain), chain[0][1]) for chain in chains}, {(1, "?")})
                self.assert_told(notices, r"its debug link leads to \S+/names, which is of another build")


class Supplements(FilesCase):
    FORM = ""

    def setUp(self) -> None:
        super().setUp()
        self.prepare(then=SHARE.format(self.FORM))

    def supplement_id(self) -> str:
        link = ".debug_sup" if self.FORM else ".gnu_debugaltlink"
        self.run_all(f"objcopy --dump-section {link}=link pieces copy")
        return (self.folder / "link").read_bytes()[-20:].hex()

    def test_missing_and_then_in_a_symbol_path(self) -> None:
        self.move("common", "tree/any name")
        self.assert_only_lines(f"dwz file common with the ID {self.supplement_id()}.*--symbol-path")
        self.assert_whole("--symbol-path", "tree")

    def test_of_another_build(self) -> None:
        self.build(OTHER_BUILD, "other")
        self.run_all(f"cp other copy; dwz {self.FORM} -m common other copy")
        self.assert_only_lines("dwz file common")

    def test_by_its_id_below_symfs(self) -> None:
        identity = self.supplement_id()
        self.move("common", f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
        self.move("pieces", f"root{self.binary.path}")
        self.assert_whole("--symfs", "root")

    def test_kept_in_the_store(self) -> None:
        self.run_all(SPLIT_OFF)
        self.wick("buildid-cache", "-a", "pieces")
        self.run_all("rm pieces names common")
        self.assert_whole()

    def test_kept_in_an_archive(self) -> None:
        self.assertIn("with 1 of 1 binaries", self.wick("archive").err)
        self.run_all("rm pieces common")
        self.wick("archive", "--unpack", "perf.data.tar.bz2")
        self.assert_whole()

    def test_from_a_server(self) -> None:
        tool("debuginfod")  # which brings the library
        self.move("common", f"served/buildid/{self.supplement_id()}/debuginfo")

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_: object) -> None:
                pass

        handler = functools.partial(Handler, directory=self.folder / "served")
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        servers = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "DEBUGINFOD_TIMEOUT": "0"}
        self.read(env=servers)  # which tells of the download
        self.assert_whole(env=servers)


class StandardSupplements(Supplements):
    FORM = "-5"


class SplitUnits(FilesCase):
    UNITS = ("pieces-first.dwo", "pieces-second.dwo")

    def test_missing_and_then_in_a_symbol_path(self) -> None:
        self.prepare("-gsplit-dwarf")
        for number, unit in enumerate(self.UNITS):
            self.move(unit, f"tree/{number}")
        self.assert_only_lines(r"pieces-\w+.dwo, which was not found; --symbol-path")
        self.assert_whole("--symbol-path", "tree")

    def test_package_in_a_symbol_path(self) -> None:
        self.prepare("-gsplit-dwarf", f"llvm-dwp -e pieces -o package; rm {' '.join(self.UNITS)}", "clang")
        self.move("package", "tree/package")
        self.assert_whole("--symbol-path", "tree")

    def test_of_another_build(self) -> None:
        for version in (4, 5):
            with self.subTest(version):
                self.prepare(f"-gsplit-dwarf -gdwarf-{version}", "cp pieces kept")
                self.build(f"-gsplit-dwarf -gdwarf-{version} {OTHER_BUILD}")
                self.run_all("cp kept pieces")
                self.assert_only_lines("dwo is of another build")

    def test_stale_package_does_not_hide_the_right_files(self) -> None:
        self.build(f"-gsplit-dwarf -gdwarf-4 {OTHER_BUILD}")
        self.run_all("dwp -e pieces")
        self.prepare("-gsplit-dwarf -gdwarf-4")
        self.assert_whole()
        self.run_all(f"rm {' '.join(self.UNITS)}")
        self.assert_only_lines("pieces.dwp is of another build")

    def test_moved_with_the_binary(self) -> None:
        self.prepare("-gsplit-dwarf")
        for name in ("pieces", *self.UNITS):
            self.move(name, f"root{self.folder}/{name}")
        self.assert_whole("--symfs", "root")

    def test_archive_says_that_only_embedding_keeps_them(self) -> None:
        self.prepare("-gsplit-dwarf")
        self.assertRegex(self.wick("archive").err, "left out the split DWARF.*--embed-symbols")
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "embedded")
        self.run_all(f"rm pieces {' '.join(self.UNITS)}")
        self.assert_whole("-i", "embedded")

    def test_what_was_embedded_without_them_is_not_the_last_word(self) -> None:
        self.prepare("-gsplit-dwarf", f"mkdir tree; mv {' '.join(self.UNITS)} tree")
        told = self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "embedded").err
        self.assertIn("dwo, which was not found", told)
        self.assert_whole("-i", "embedded", "--symbol-path", "tree")
        self.run_all("rm pieces")
        lines = [chain[0][1] for chain in self.read("-i", "embedded").chains]
        self.assertEqual(lines, [chain[0][1] for chain in self.truth])


class Damage(FilesCase):
    def overwrite(self, section: str, at: int, data: bytes) -> None:
        table = self.call(tool("readelf"), "-WS", "pieces").out
        found = re.search(rf"{section} +\w+ +\w+ (\w+)", table)
        assert found, table
        with Path(self.binary.path).open("r+b") as file:
            file.seek(int(found[1], 16) + at)
            file.write(data)

    def assert_only_functions(self, reason: str) -> None:
        chains, notices = self.read()
        for offset, ((name, line),) in zip(own_offsets(self.binary), chains, strict=True):
            self.assertEqual((offset in self.binary.functions[name], line), (True, "?"))
        self.assert_told(notices, reason)

    def test_compressed_sections(self) -> None:
        for method in ("zlib", "zstd"):
            for at, data, reason in (
                (8, struct.pack("<Q", 1 << 40), "would unpack to more than"),
                (8, struct.pack("<Q", 1 << 20), "is damaged"),
                (24, bytes(8), "is damaged"),
                (0, b"\x09", "is compressed with neither"),
            ):
                with self.subTest(method=method, at=at, reason=reason):
                    self.prepare(then=f"objcopy --compress-debug-sections={method} pieces")
                    self.overwrite(".debug_info", at, data)
                    self.assert_only_functions(rf"\.debug_info in \S+ {reason}")

    def test_units(self) -> None:
        self.prepare()
        self.overwrite(".debug_info", 0, b"\xff\xff\xff\x7f")
        self.assert_only_functions(r"\.debug_info in \S+ is damaged")


class UnwindTables(SamplingCase):
    def test_compressed_debug_frame(self) -> None:
        for method in ("zlib", "zlib-gnu", "zstd"):
            with self.subTest(method):
                original = build("shares.c", "-fno-asynchronous-unwind-tables")
                self.call(tool("objcopy"), f"--compress-debug-sections={method}", original, method)
                sections = self.call(tool("readelf"), "-WS", method).out
                self.assertRegex(sections, r"\.zdebug_frame|\.debug_frame .* C ")
                self.wick("record", "-N", "-e", "cpu-clock:u", "--call-graph=dwarf", "--", f"./{method}", 40)
                assert_path(self, inside(read_samples(self), "heavy"), "main", "work", "heavy")
