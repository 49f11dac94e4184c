"""What list shows, against perf and against what -e accepts."""

import json

from harness import Case, new_perf
from machines import mock_sysfs
from test_events import need_tracepoints


class Listing(Case):
    def machine(self, name):
        return {"SYSFS_PATH": str(mock_sysfs(self.folder / name, name))}

    def test_the_layout_is_perfs(self):
        env = self.machine("intel")
        for words in ("imc", "-v imc", "--details flits cas_", "--raw-dump mem-", "--no-desc -- -faults"):
            with self.subTest(words):
                theirs = self.call(new_perf(), "list", *words.split(), env=env).out.split("\nMetric")[0]
                self.assertEqual(self.wick("list", *words.split(), env=env).out.rstrip(), theirs.rstrip())

    def test_tracepoints_are_perfs(self):
        need_tracepoints()
        for words in (["s*:*"], ["--details", "sched:sched_w*"]):
            self.assertEqual(self.wick("list", *words).out, self.call(new_perf(), "list", *words).out)
        ours, theirs = (
            json.loads(result.out)[0]
            for result in (self.wick("list", "-j", "sched:*"), self.call(new_perf(), "list", "-j", "sched:*"))
        )
        self.assertEqual(ours.pop("PublicDescription").split(), theirs.pop("PublicDescription").split())
        self.assertEqual(ours, theirs)

    def test_every_name_is_an_event(self):
        for name, least in (("intel", 60), ("hybrid", 90)):
            env = self.machine(name)
            kinds = ("pmu", "sw", "tracepoint")
            listed = self.wick("list", "--raw-dump", "--deprecated", *kinds, env=env).out
            names = listed.replace("?", "1").split()
            self.assertGreater(len(names), least)
            self.wick("record", "--dry-run", "-e", ",".join(names), "true", env=env)

    def test_every_vendor_name_is_an_event(self):
        env = self.machine("intel") | {"LIBPFM_FORCE_PMU": "skl"}
        names = self.wick("list", "--raw-dump", "pfm", env=env).out.split()
        if not names:
            self.skipTest("libpfm4 knows Intel's events only on x86")
        self.assertIn("skl::INST_RETIRED:ANY_P", names)
        for option in ("-e", "--pfm-events"):
            self.wick("record", "--dry-run", option, ",".join(names), "true", env=env)

    def test_json_in_a_file(self):
        self.assertEqual(self.wick("list", "-j", "-o", "all", env=self.machine("intel")).out, "")
        events = {event["EventName"]: event for event in json.loads((self.folder / "all").read_text())}
        self.assertEqual(events["power/energy-pkg/"]["ScaleUnit"], "2.32831E-10Joules")
        self.assertEqual(events["msr/smi/"]["Encoding"], "msr/event=0x04/")
        self.assertIn("uncore_imc_1/clockticks/", events)
        self.assertEqual(json.loads(self.wick("list", "-j", "no such thing").out), [])

    def test_one_pmu(self):
        env = self.machine("hybrid")
        for option in ("--unit=*atom", "--cputype=atom"):
            names = self.wick("list", "--raw-dump", option, "mem-", "topdown", env=env).out
            self.assertEqual(names, "cpu_atom/mem-loads/ cpu_atom/topdown-retiring/ ")

    def test_what_perfwick_lacks_is_refused(self):
        for word, cause in (("metric", "no metrics"), ("sdt", "no SDT"), ("--debug", "debug")):
            self.assert_refused(self.attempt("list", word), cause)
