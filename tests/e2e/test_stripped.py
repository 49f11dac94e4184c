"""What can be told of code that has no entry in a symbol table: stubs, and stripped binaries."""

import json
import re
from pathlib import Path

from harness import FIXTURES, Word, common_folder, tool
from naming import ARM, LINKERS, OWN_FUNCTIONS, PIECES, NamingCase, describe, own_offsets, write_recording
from perfdata_writer import PERIOD
from programs import need_32_bit_compiler
from readelf import Binary

UNKNOWN = "[unknown]"


class StrippedCase(NamingCase):
    def names_at(self, binary: Binary, offsets: list[int]) -> list[str]:
        return [chain[-1][0] for chain in self.ask(binary, offsets).chains]


class Stubs(StrippedCase):
    def calls_in(self, path: Path, function: str) -> list[int]:
        """The addresses that a function calls."""
        dumper = "arm-linux-gnueabihf-objdump" if b"aeabi" in path.read_bytes() else "objdump"
        text = self.call(tool(dumper), f"--disassemble={function}", path).out
        return [int(target, 16) for target in re.findall(r"\t(?:call|blx?)\s+([0-9a-f]+) <", text)]

    def assert_stubs(self, flags: str, compiler: str = "gcc", **targets: str) -> None:
        """Each function calls the stub of its target. The call itself shows where that is."""
        self.call(tool(compiler), "-O1", "-fno-builtin", *flags.split(), PIECES / "calls.c", "-o", "calls")
        binary = describe(self.folder / "calls")
        for function, target in targets.items():
            address = self.calls_in(binary.path, function)[-1]
            start = next(address - to + at for at, to, size in binary.segments if 0 <= address - to < size)
            for name in self.names_at(binary, [start, start + 5]):
                self.assertRegex(name, f"^({target})@plt$", function)

    def test_each_linker(self) -> None:
        need_32_bit_compiler()
        kinds = ("", "-fno-pie -no-pie", "-fPIC -shared", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt")
        for linker in LINKERS:
            for flags in kinds:
                for width in ("-m64", "-m32"):
                    if "ibt" in flags and linker == "gold":
                        continue
                    flags = flags.replace("ibtplt", "force-ibt") if linker == "lld" else flags
                    with self.subTest(linker=linker, flags=flags, width=width):
                        tool(f"ld.{linker}")
                        self.assert_stubs(
                            f"-fuse-ld={linker} {flags} {width}",
                            calls_puts="puts",
                            calls_random="random",
                            calls_labs="labs",
                            calls_chosen="chosen|chooser",
                        )

    def test_static_programs(self) -> None:
        need_32_bit_compiler()
        for linker in LINKERS:
            for width in ("-m64", "-m32"):
                with self.subTest(linker=linker, width=width):
                    tool(f"ld.{linker}")
                    flags = f"-fuse-ld={linker} -static -fno-pie {width}"
                    self.assert_stubs(flags, calls_chosen="chosen|chooser")

    def test_arm(self) -> None:
        for flags in ("-marm", "-mthumb", "-Wl,--long-plt", "-fuse-ld=gold"):
            with self.subTest(flags):
                self.assert_stubs(flags, ARM, calls_puts="puts", calls_labs="labs")
        self.assert_stubs("--target=arm-linux-gnueabihf -fuse-ld=lld", "clang", calls_puts="puts")


class OtherTables(StrippedCase):
    def test_exported_names_reach_no_further_than_their_code(self) -> None:
        binary = describe(self.build("-fPIC -shared -fno-toplevel-reorder"))
        self.run_all("strip pieces")
        offsets = own_offsets(binary)
        exported = ("main", "gather", "give_up", "hidden_caller")
        wanted = [name if name in exported else UNKNOWN for name in map(binary.function_at, offsets)]
        self.assertEqual(self.names_at(binary, offsets), wanted)
        self.assertLess({"gather", UNKNOWN}, set(wanted))

    def test_a_symbol_without_a_size_stops_at_the_next_function(self) -> None:
        """The object that is linked first follows frame_dummy, and has lost its local names."""
        (self.folder / "vendor.c").write_text(
            "static __attribute__((noipa)) int secret(int a) { return a * a; }\n"
            "int offered(int a) { return secret(a) + 1; }\nint main(int a, char **b) { return offered(a); }\n"
        )
        self.run_all("gcc -O1 -c vendor.c; gcc -Wl,--build-id vendor.o -o whole")
        secret = describe(self.folder / "whole").functions["secret"]
        self.run_all("strip --strip-unneeded vendor.o; gcc -Wl,--build-id vendor.o -o pieces")
        binary = describe(self.folder / "pieces")
        self.assertEqual(self.names_at(binary, [secret[0] - 1, secret[0]]), ["frame_dummy", UNKNOWN])

    def test_a_compiler_s_labels_split_no_function(self) -> None:
        binary = describe(self.build("-Wa,--keep-locals"))
        self.assertIn(" .L", self.call(tool("nm"), "pieces").out)
        offsets = own_offsets(binary)
        self.assertEqual(self.names_at(binary, offsets), [binary.function_at(offset) for offset in offsets])

    def add_mini_debug_info(self) -> Binary:
        """As Fedora does: it has only the functions that are not exported."""
        binary = describe(self.build("-fPIC -shared"))
        self.run_all(
            "objcopy --only-keep-debug pieces mini; objcopy -S -w -K *_hidden* -K *.cold mini; xz mini; "
            "objcopy -S --add-section .gnu_debugdata=mini.xz pieces"
        )
        return binary

    def test_mini_debug_info(self) -> None:
        binary = self.add_mini_debug_info()
        offsets = own_offsets(binary)
        self.assertEqual(self.names_at(binary, offsets), [binary.function_at(offset) for offset in offsets])

    def test_bad_mini_debug_info(self) -> None:
        binary = self.add_mini_debug_info()
        self.run_all("truncate -s 40M zeros; xz -0 zeros; truncate -s -20 mini.xz")
        for name, reason in (("zeros.xz", "would unpack to more than"), ("mini.xz", "is damaged")):
            self.run_all(f"objcopy --update-section .gnu_debugdata={name} pieces")
            chains, notices = self.ask(binary, binary.functions["gather"][:1])
            self.assertEqual(chains, [[("gather", "?")]])
            self.assertRegex(notices, rf"\.gnu_debugdata in \S+ {reason}")

    def test_go(self) -> None:
        for flags in ((), ("-buildmode=pie",), ("-buildmode=pie", "-ldflags=-linkmode=external")):
            with self.subTest(flags):
                settings = {"GOCACHE": str(common_folder() / "go")}
                self.call(tool("go"), "build", *flags, PIECES / "pieces.go", env=settings)
                binary = describe(self.folder / "pieces")
                self.run_all("strip pieces")
                plain = re.compile(r"(main|runtime)\.[(*]*\w+\)?(\.[a-z]\w{4,})?")
                names = [name for name, span in binary.functions.items() if span and plain.fullmatch(name)]
                self.assertGreater(len(names), 500)
                for end in (0, -1):
                    self.assertEqual(self.names_at(binary, [binary.functions[n][end] for n in names]), names)


class Grouping(StrippedCase):
    """Each byte of each function is sampled once, so a function's samples are as many as its size."""

    def prepare(
        self, flags: str = "", name: str = "pieces", data: str = "perf.data", tid: int = 1
    ) -> dict[str, int]:
        """Returns the samples that each label should have."""
        binary = describe(self.build(flags, name))
        self.run_all(f"strip {name}")
        write_recording(self.folder / data, binary, own_offsets(binary), tid)
        spans = [span for name, span in binary.functions.items() if OWN_FUNCTIONS.match(name)]
        return {f"[pieces+{span.start:#x}]": len(span) for span in spans}

    def rows(self, *options: Word) -> dict[str, int]:
        text = self.wick("report", "--stdio", "-n", "--no-children", "-g", "none", "-s", "sym", *options).out
        return {label: int(count) for count, label in re.findall(r"% +(\d+) +\[\.\] (\S+)", text)}

    def boxes(self, *options: Word) -> dict[str, int]:
        self.wick("flame", "-o", "stacks.folded", *options)
        lines = (self.folder / "stacks.folded").read_text().splitlines()
        return {line.split(";")[-1].split()[0]: int(line.split()[-1]) // PERIOD for line in lines}

    def test_one_row_and_one_box_for_each_function(self) -> None:
        for flags in ("", "-no-pie", "-static", "-m32", "-fuse-ld=lld"):
            with self.subTest(flags):
                wanted = self.prepare(flags)
                self.assertEqual(self.rows(), wanted)
                self.assertEqual(self.boxes(), wanted)

    def test_they_still_count_as_unnamed(self) -> None:
        count = sum(self.prepare().values())
        notices = self.wick("report", "--stdio").err
        self.assertRegex(notices, rf"no names for {count} samples \(100.0%\).*stripped")
        self.assertEqual({chain[0][0] for chain in self.read().chains}, {UNKNOWN})

    def test_filters_take_labels_and_addresses(self) -> None:
        label, count = max(self.prepare().items())
        self.assertEqual(self.boxes("--symbols", label), {label: count})
        self.assertEqual(self.rows("--symbols", label, "-s", "sym"), {label: count})
        self.assertEqual(len(self.wick("script", "-F", "tid", "--symbols", label).out.splitlines()), count)
        address = int(label[len("[pieces+") : -1], 16) + 1
        self.assertEqual(self.rows("--symbols", hex(address)), {f"{address:#018x}": 1})

    def test_embedded_symbols_keep_it(self) -> None:
        wanted = self.prepare()
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "embedded")
        self.run_all("rm pieces")
        self.assertEqual(self.rows("-i", "embedded"), wanted)

    def test_stored_embedded_symbols(self) -> None:
        stored = FIXTURES / "embedded-starts"
        wanted = json.loads((stored / "rows.json").read_text())
        self.assertEqual(self.rows("-i", stored / "pieces.data", "-f"), wanted)

    def test_runs_of_one_build_meet(self) -> None:
        wanted = self.prepare()
        self.prepare(data="other", tid=2)
        self.assertEqual(self.rows("-i", "perf.data", "-i", "other"), {k: 2 * v for k, v in wanted.items()})
        text = self.wick("diff", "perf.data", "other").out
        self.assertCountEqual(re.findall(r"% +[+-]0\.00% .*(\[pieces\S+)", text), wanted)

    def test_other_builds_do_not(self) -> None:
        (self.folder / "new").mkdir()
        count = len(self.prepare()) + len(self.prepare("-O1", "new/pieces", "other"))
        both = self.boxes("-i", "perf.data", "-i", "other")
        self.assertEqual(len([label for label in both if re.match(r"\[pieces@\w{8}\+0x", label)]), count)
        text = self.wick("diff", "perf.data", "other").out
        self.assertEqual(re.findall(r"\[(?:pieces|no symbol)\S*", text), ["[no symbol]"])
