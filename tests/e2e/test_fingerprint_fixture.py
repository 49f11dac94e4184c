"""Recordings, stores and embedded symbols with fingerprints in their released form go on being read."""

from harness import FIXTURES, Case, Word
from samples import read_samples

FOLDER = FIXTURES / "fingerprints-1"


class Released(Case):
    def functions(self, name: str, *options: Word) -> set[str]:
        return {sample.functions[0] for sample in read_samples(self, "-f", "-i", FOLDER / name, *options)}

    def test_it_reads(self) -> None:
        for kind in ("none", "long"):
            self.assertEqual(self.functions(f"{kind}.data"), {"[unknown]"})
            for option in ("--buildid-dir", "--symbol-path"):
                self.assertEqual(self.functions(f"{kind}.data", option, FOLDER / "store"), {f"in_{kind}"})
            self.assertEqual(self.functions(f"{kind}-embedded.data"), {f"in_{kind}"})
