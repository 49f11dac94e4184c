"""Each byte of a program gets its function, inlined calls and line, in whatever form its DWARF comes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import Word, common_folder, tool
from naming import ARM, LINKERS, PIECES, SHARE, SPLIT_OFF, Chain, NamingCase, describe, own_offsets


class Variant(NamedTuple):
    """The judge reads a plain build, without the flags in `form` and the commands in `then`."""

    flags: str = ""
    form: str = ""
    then: str = ""
    compiler: str = "gcc"


SECTIONS = "-ffunction-sections"
COLLECT = "-DDEAD_CODE -Wl,--gc-sections"
LAYOUTS = {
    "pie": "",
    "fixed": "-no-pie",
    "static": "-static",
    "shared": "-shared",
    "joined": "-Wl,-z,noseparate-code",
    "32_bit": "-m32",
}

VARIANTS = {
    **{
        f"{compiler}_dwarf_{version}": Variant(f"-gdwarf-{version}", compiler=compiler)
        for compiler in ("gcc", "clang")
        for version in (2, 3, 4, 5)
    },
    "strict_dwarf_2": Variant("-gdwarf-2 -gstrict-dwarf -O0 -ffunction-sections"),
    "gcc_64_bit_offsets": Variant(form="-gdwarf64"),
    "clang_64_bit_offsets": Variant(form="-gdwarf64", compiler="clang"),
    "lines_not_by_assembler": Variant("-gdwarf-4 -gno-as-loc-support"),
    "type_units": Variant(form="-fdebug-types-section"),
    "gcc_lto": Variant("-flto"),
    "clang_lto": Variant("-flto -fuse-ld=lld", compiler="clang"),
    "clang_block_sections": Variant("-fbasic-block-sections=all", compiler="clang"),
    "arm": Variant(compiler=ARM),
    "zlib": Variant(form="-gz=zlib"),
    "zlib_32_bit": Variant("-m32", form="-gz=zlib"),
    "zdebug": Variant(then="objcopy --compress-debug-sections=zlib-gnu pieces"),
    "zstd": Variant(then="objcopy --compress-debug-sections=zstd pieces"),
    "packed_symbols": Variant(then="eu-elfcompress -f -t zlib -n .symtab -n .strtab pieces"),
    "debug_link": Variant(then=SPLIT_OFF),
    "debug_link_without_id": Variant(form="-Wl,--build-id=none", then=SPLIT_OFF),
    "dwz_alone": Variant(then="dwz pieces"),
    "dwz": Variant(then=SHARE.format("")),
    "dwz_dwarf_4": Variant("-gdwarf-4", then=SHARE.format("")),
    "dwz_standard": Variant(then=SHARE.format("-5")),
    "dwz_as_packaged": Variant(
        then=f"{SHARE.format('')}; {SPLIT_OFF.replace('-debug ', '-debug --compress-debug-sections ')}; "
        "objcopy --compress-debug-sections=zstd common"
    ),
    **{
        f"{compiler}_split_{version}{suffix}": Variant(f"-gdwarf-{version}", "-gsplit-dwarf", then, compiler)
        for compiler in ("gcc", "clang")
        for version in (4, 5)
        for suffix, then in {
            "": "",
            "_package": "llvm-dwp pieces-first.dwo pieces-second.dwo -o pieces.dwp; "
            "rm pieces-first.dwo pieces-second.dwo",
        }.items()
        if (compiler, version, suffix) != ("gcc", 5, "_package")  # llvm-dwp 14 never finishes that
    },
    "split_gnu_package": Variant(
        "-gdwarf-4", "-gsplit-dwarf", "dwp -e pieces; rm pieces-first.dwo pieces-second.dwo"
    ),
    "split_with_type_units": Variant(form="-gsplit-dwarf -fdebug-types-section"),
    "split_and_packed": Variant(form="-gsplit-dwarf -gz", then=SPLIT_OFF),
    "split_in_objects": Variant(form="-gsplit-dwarf=single", compiler="clang"),
    **{
        f"{linker}_{layout}": Variant(f"-fPIC -fuse-ld={linker} {flags}")
        for linker in LINKERS
        for layout, flags in LAYOUTS.items()
        if (linker, layout) != ("gold", "joined")  # it has no other way
    },
    **{
        f"{linker}_collected_{compiler}_{version}": Variant(
            f"{SECTIONS} -gdwarf-{version} -fuse-ld={linker}", COLLECT, compiler=compiler
        )
        for linker in LINKERS
        for compiler, version in (("gcc", 4), ("gcc", 5), ("clang", 5))
    },
    **{
        f"{linker}_folded": Variant(f"{SECTIONS} -fno-ipa-icf -fuse-ld={linker}", "-Wl,--icf=all")
        for linker in LINKERS[1:]
    },
}


def lines_of(chains: list[Chain]) -> list[list[str]]:
    return [[line for _, line in chain] for chain in chains]


class Forms(NamingCase):
    def compare(self, variant: Variant) -> None:
        binary = describe(self.build(f"{variant.flags} {variant.form}", compiler=variant.compiler))
        if variant.form:
            plain = describe(self.build(variant.flags, "plain", variant.compiler))
        else:
            plain = binary
        theirs = self.judge(plain, own_offsets(plain))
        self.run_all(variant.then)
        offsets = own_offsets(binary)
        self.assert_agree(binary, offsets, self.ask(binary, offsets), theirs)


def comparison(variant: Variant) -> Callable[[Forms], None]:
    return lambda case: case.compare(variant)


for title, chosen in VARIANTS.items():
    setattr(Forms, f"test_{title}", comparison(chosen))


class Corners(NamingCase):
    def test_folded_functions_have_the_lines_of_one_of_them(self) -> None:
        for linker in LINKERS[1:]:
            with self.subTest(linker):
                flags = f"{SECTIONS} -fno-ipa-icf -fuse-ld={linker}"
                plain = describe(self.build(flags, "plain"))
                twins = [self.judge(plain, plain.functions[name]) for name in ("one_twin", "other_twin")]
                binary = describe(self.build(f"{flags} -Wl,--icf=all"))
                self.assertEqual(binary.functions["one_twin"], binary.functions["other_twin"])
                ours = self.ask(binary, binary.functions["one_twin"]).chains
                for found, *choices in zip(*map(lines_of, (ours, *twins)), strict=True):
                    self.assertIn(found, choices)

    def test_the_innermost_of_too_many_calls_are_left_out(self) -> None:
        inlined = "static inline __attribute__((always_inline)) void"
        levels = [f"{inlined} f{n}(void) {{ f{n + 1}(); }}" for n in reversed(range(1010))]
        innermost = f"volatile int sink; {inlined} f1010(void) {{ sink = 1; }}"
        (self.folder / "deep.c").write_text("\n".join([innermost, *levels, "int main(void) { f0(); }"]))
        self.call(tool("clang"), "-O1", "-g", "-Wl,--build-id", "deep.c", "-o", "deep")
        binary = describe(self.folder / "deep")
        (chain,) = self.ask(binary, binary.functions["main"][:1]).chains
        self.assertEqual([name for name, _ in reversed(chain)], ["main", *(f"f{n}" for n in range(1000))])


class Languages(NamingCase):
    def compare(self, *command: Word, **environment: str) -> None:
        """Takes in the language's library too, which is far larger than the program."""
        self.call(*command, env=environment)
        binary = describe(self.folder / "pieces")
        offsets = [offset for span in binary.functions.values() for offset in span[::97]]
        self.assert_agree(binary, offsets, self.ask(binary, offsets), self.judge(binary, offsets))

    def test_cxx(self) -> None:
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                self.compare(tool(compiler), "-O2", "-g", PIECES / "pieces.cc", "-o", "pieces")

    def test_rust(self) -> None:
        toolchains = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        self.compare(tool("rustc"), "-O", "-g", PIECES / "pieces.rs", RUSTUP_HOME=toolchains)

    def test_go(self) -> None:
        self.compare(tool("go"), "build", PIECES / "pieces.go", GOCACHE=str(common_folder() / "go"))
