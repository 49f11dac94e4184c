"""What a folder of C headers declares, as the compiler sees it."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from harness import succeed, tool
from installed import PROJECT

sys.path.append(str(PROJECT / "tools"))
from check_exports import PLUG_IN_HEADER, includes, prototypes  # noqa: E402

ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*\): )?(.*)")


class Entry(NamedTuple):
    tag: str
    values: dict[str, str]
    children: list["Entry"]


class Declarations:
    def __init__(self, headers: Path, scratch: Path, plug_ins: bool = False) -> None:
        """Either the header for plug-ins, or all the others."""
        source = scratch / "all.c"
        source.write_text("".join(line for line in includes(headers) if (PLUG_IN_HEADER in line) == plug_ins))
        compiler = [tool("gcc"), f"-I{headers.parent}", source]
        succeed([*compiler, "-c", "-g", "-fno-eliminate-unused-debug-types"], scratch)
        self.entries = entries_of(succeed([tool("readelf"), "--debug-dump=info", "all.o"], scratch).out)
        self.functions = prototypes(headers, source.read_text())
        self.macros = macros_of(succeed([*compiler, "-E", "-dD"], scratch).out, headers)

    def describe(self, entry: Entry) -> str:
        """A type, spelt out down to the offsets and types of its fields. Their order does not count."""
        values = entry.values
        inner = self.describe(self.entries[int(values["type"][1:-1], 16)]) if "type" in values else ""
        if entry.tag == "typedef":
            return inner
        facts = ("name", "byte_size", "data_member_location", "upper_bound", "count", "const_value")
        parts = [] if entry.tag == "pointer_type" else [inner, *sorted(map(self.describe, entry.children))]
        return f"{entry.tag}({' '.join(filter(None, [*map(values.get, facts), *parts]))})"

    def types(self) -> dict[str, str]:
        """The structs, unions and enumerators that are not the C library's own."""
        tags = ("structure_type", "union_type", "enumerator")
        named = [entry for entry in self.entries.values() if entry.tag in tags and "name" in entry.values]
        return {name: self.describe(entry) for entry in named if (name := entry.values["name"])[0] != "_"}


def entries_of(dump: str) -> dict[int, Entry]:
    entries: dict[int, Entry] = {}
    path: list[Entry] = []
    for line in dump.splitlines():
        if found := ENTRY.match(line):
            entry = entries[int(found[2], 16)] = Entry(found[3], {}, [])
            path[int(found[1]) :] = [entry]
            if len(path) > 1:
                path[-2].children.append(entry)
        elif found := ATTRIBUTE.match(line):
            path[-1].values[found[1]] = found[2].strip()
    return entries


def macros_of(preprocessed: str, headers: Path) -> dict[str, str]:
    """Each one's text, or for one with parameters their number. Include guards are left out."""
    macros, is_inside = {}, False
    for line in preprocessed.splitlines():
        if found := re.match(r'# \d+ "(.*)"', line):
            is_inside = Path(found[1]).parent == headers
        elif is_inside and (found := re.match(r"#define (\w+)(\(.*?\))? (.+)", line)):
            macros[found[1]] = f"{found[2].count(',') + 1} parameters" if found[2] else found[3]
        elif found := re.match(r"#undef (\w+)", line):
            macros.pop(found[1], None)
    return macros
