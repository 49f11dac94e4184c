"""What can be told of code that has no entry in a symbol table: stubs, and stripped binaries."""

import re
from pathlib import Path

from harness import common_folder, tool
from naming import ARM, LINKERS, PIECES, NamingCase, describe, own_offsets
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
        for linker in LINKERS:
            for flags in ("", "-fno-pie -no-pie", "-fPIC -shared", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt"):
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
        for linker in LINKERS:
            for width in ("-m64", "-m32"):
                with self.subTest(linker=linker, width=width):
                    tool(f"ld.{linker}")
                    self.assert_stubs(f"-fuse-ld={linker} -static -fno-pie {width}", calls_chosen="chosen|chooser")

    def test_arm(self) -> None:
        for flags in ("-marm", "-mthumb", "-Wl,--long-plt", "-fuse-ld=gold"):
            with self.subTest(flags):
                self.assert_stubs(flags, ARM, calls_puts="puts", calls_labs="labs")


class OtherTables(StrippedCase):
    def test_exported_names_reach_no_further_than_their_code(self) -> None:
        binary = describe(self.build("-fPIC -shared -fno-toplevel-reorder"))
        self.run_all("strip pieces")
        offsets = own_offsets(binary)
        exported = ("main", "gather", "give_up", "hidden_caller")
        wanted = [name if name in exported else UNKNOWN for name in map(binary.function_at, offsets)]
        self.assertEqual(self.names_at(binary, offsets), wanted)
        self.assertLess({"gather", UNKNOWN}, set(wanted))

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
