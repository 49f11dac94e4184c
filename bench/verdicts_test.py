"""Plants each fault that the cases on growth, churn, memory, speed and instructions look for."""

import unittest

from bench import instructions, memory
from bench.churn import Account, is_flat, medians_of_parts
from bench.growth import objection
from bench.process import Cost, Failure
from bench.timing import Entrant, Race, verdict

USUAL = Cost(seconds=1, peak_mib=50, cpu_seconds=1)


class Growth(unittest.TestCase):
    def test_in_proportion(self) -> None:
        self.assertIsNone(objection(USUAL, Cost(11, 480, 11), is_streaming=False))

    def test_time_that_runs_away(self) -> None:
        self.assertIn("time", objection(USUAL, Cost(30, 50, 30), is_streaming=False) or "")

    def test_memory_that_runs_away(self) -> None:
        self.assertIn("memory", objection(USUAL, Cost(10, 600, 10), is_streaming=False) or "")

    def test_a_stream_that_is_kept(self) -> None:
        self.assertIn("memory", objection(USUAL, Cost(10, 200, 10), is_streaming=True) or "")


class Churn(unittest.TestCase):
    def test_sums(self) -> None:
        for lost, adds_up in ((100_000, True), (95_000, True), (0, False), (200_000, False)):
            account = Account(1_000_000, 900_000, lost, processes=2000, switches=8000)
            self.assertEqual(account.adds_up, adds_up)

    def test_caches_may_fill_at_first(self) -> None:
        self.assertTrue(is_flat(medians_of_parts([min(tick, 60) for tick in range(300)])))

    def test_a_leak(self) -> None:
        self.assertFalse(is_flat(medians_of_parts([60 + tick / 10 for tick in range(300)])))


class Limits(unittest.TestCase):
    def test_memory(self) -> None:
        memory.judge({"script": 100}, {"script": 100})
        self.assertRaises(Failure, memory.judge, {"script": 101}, {"script": 100})

    def test_instructions(self) -> None:
        found = [instructions.objection(count, 1000) for count in (900, 980, 1020, 1050)]
        self.assertEqual(found, ["FASTER", "", "", "SLOWER"])

    def test_only_the_fastest_perf_counts(self) -> None:
        times: dict[str, list[float]] = {"perfwick": [1], "cat": [0.1], "perf 6": [14], "perf 7": []}
        costs = [
            (Entrant(who, [], "perf " in who), [Cost(t, 1, t) for t in own]) for who, own in times.items()
        ]
        self.assertEqual(verdict(Race(costs, 90), 15), "14.0x the fastest perf; the target of 15x is MISSED")
        self.assertIn("is met", verdict(Race(costs, 90), 14))
