"""`report` on public recordings from machines with hardware counters, with perf 7.3 as the judge."""

import os
import re
from pathlib import Path

from harness import Case, new_perf
from perf_text import report_lines


class Corpus(Case):
    def both(self, name: str, line: str) -> tuple[list[str], list[str]]:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        path = Path(os.environ["PERFWICK_CORPUS"]).resolve() / "quipper" / f"perf.data.{name}"
        words = ["report", "--stdio", "-f", "-i", str(path), *line.split()]
        return report_lines(self.wick(*words).out), report_lines(self.call(new_perf(), *words).out)

    def compare(self, *cases: tuple[str, str]) -> None:
        """Rows that weigh the same may be in any order."""
        for name, line in cases:
            with self.subTest(f"{name} {line}"):
                ours, theirs = self.both(name, line)
                self.assertTrue(any(line and not line.startswith("#") for line in ours))
                self.assertEqual(sorted(ours), sorted(theirs))

    def test_branches(self) -> None:
        self.compare(
            ("branch-4.14", "-s comm,dso_from,dso_to"),
            ("branch-4.14", "-s in_tx,abort -n"),
            ("branch-4.14", "--no-branch-stack -s comm"),
            ("branch_stack_spec", "-b -H -s dso_from,cycles"),
            ("branch_stack_hw_index", ""),
        )

    def test_memory(self) -> None:
        self.compare(
            ("weight_struct", "--mem-mode -s mem,snoop,tlb,locked,blocked,weight,ins_lat,p_stage_cyc"),
            ("weight_struct", "--mem-mode -s local_weight,local_ins_lat,local_p_stage_cyc"),
            ("weight_struct", "-F overhead,weight1,weight2,comm"),
        )

    def test_groups(self) -> None:
        self.compare(
            ("group_desc-4.4", "-s comm"),
            ("lost_samples-4.4", "-s comm -n"),
            ("piped.header_feautres_group_desc-6.8", "-s comm"),
        )

    def test_tasks(self) -> None:
        for name in ("group_desc-4.4", "i686-3.4"):
            self.assertEqual(*self.both(name, "--tasks"))

    def test_headers(self) -> None:
        """perf names an event's numbers after the machine that it runs on."""
        for name in ("branch_stack_spec", "hybrid_topology", "group_desc-4.14", "armv7-3.4"):
            for line in ("--header-only", "--header-only -I"):
                with self.subTest(f"{name} {line}"):
                    ours, theirs = (
                        [re.sub(r"^(# event : .*?), type = .*", r"\1", text) for text in lines]
                        for lines in self.both(name, line)
                    )
                    self.assertEqual(ours, theirs)
