"""The toy kernel of programs/kernel.s: its blocks, and the files that describe it."""

import subprocess
from pathlib import Path

from pt.code import LONERS, Block, Kind, block_of, classify
from pt.steps import Workshop

TEXT = 0xFFFFFFFF81000000


class Kernel:
    def __init__(self, workshop: Workshop) -> None:
        flags = ["-static", "-nostdlib", "-no-pie", f"-Wl,-n,-e,_text,-Ttext={TEXT:#x},--build-id=none"]
        self.path = workshop.compile("vmlinux", "programs/kernel.s", *flags)
        symbols = subprocess.run(["nm", "-n", self.path], check=True, capture_output=True, text=True).stdout
        rows = [line.split() for line in symbols.splitlines()]
        self.labels = {name: int(address, 16) for address, _, name in rows}
        self.kallsyms = "".join(" ".join(row) + "\n" for row in rows if row[1] == "T")
        self.resumptions = {address for name, address in self.labels.items() if name.endswith("_resume")}

        self.text_path = self.path.with_suffix(".text")
        subprocess.run(["objcopy", "-O", "binary", "-j", ".text", self.path, self.text_path], check=True)
        self.text = self.text_path.read_bytes()
        self.site = self.labels["patch_site"]
        jump = b"\xe9" + (self.labels["patch_target"] - self.site - 5).to_bytes(4, "little")
        self.patches = (self.text[self.site - TEXT :][:5], jump)
        *instructions, patched = classify([*(self.text[n:] for n in range(len(self.text))), jump], 64)
        original = dict(enumerate(instructions, TEXT))
        self.versions = (original, original | {self.site: patched})

    def block_at(self, address: int, is_patched: bool) -> Block:
        instructions, addresses = self.versions[is_patched], [address]
        while (last := instructions[addresses[-1]]).kind is Kind.PLAIN:
            if instructions[addresses[-1] + last.size].kind in LONERS:
                break
            addresses.append(addresses[-1] + last.size)
        return block_of(addresses, last)

    def write_kcore_dir(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "kcore").write_bytes(self.path.read_bytes())
        (folder / "kallsyms").write_text(self.kallsyms)
        (folder / "modules").touch()
