"""Whatever fails, and whenever, a fleet's readers see a whole push once, or nothing of it, or an error."""

import os
import signal
import threading
import time
from collections import Counter

import fleets
from fleets import PASSWORD, Answer, FleetCase, Request, Script, minutes_ago, revive
from harness import PERFWICK, Word, tool, wait_until

OLD_ERROR = b"Code: 241, e.displayText() = DB::Exception: Memory limit exceeded, e.what() = DB::Exception\n"
NEW_ERROR = b"\r\n__exception__\r\nabcdefghijklmnop\r\nCode: 241. DB::Exception: Memory limit exceeded. (X) (version 26.1)\n"


def is_commit(request: Request) -> bool:
    return request.sql.startswith("INSERT") and ".pushes_v1" in request.sql


def is_sum(request: Request) -> bool:
    return "sum(period)" in request.sql


class Interrupting(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.way, self.expected = self.proxy(), Counter[str]()

    def another(self) -> list[Word]:
        """A recording of a new host, whose stacks are new too."""
        number = next(Script.made)
        script = Script(minutes_ago(10), f"h{number}", comm=f"c{number}").ran(1, 3, "main", "heavy").ran(70, 1, "main", "light")
        return ["-i", script.save(self.folder / "perf.data")]

    def steps(self) -> int:
        """How many requests a push makes, up to the one that makes it count."""
        self.way.requests.clear()
        self.wick("fleet", "push", *self.at(self.way), *self.another())
        self.expected += self.folded()
        return next(request.number for request in self.way.requests if is_commit(request)) + 1

    def assert_complete(self) -> None:
        self.expected += self.folded()
        self.assertEqual(self.in_fleet(), self.expected)


class Pushing(Interrupting):
    def test_the_pusher_is_killed_at_each_step(self) -> None:
        steps = self.steps()
        for step, part in ((step, part) for step in range(steps) for part in (0.5, 1)):
            with self.subTest(step=step, part=part):
                self.way.requests.clear()
                reached, killed = threading.Event(), threading.Event()

                def handle(request: Request) -> Answer | None:
                    if request.number < step:
                        return self.way.forward(request)
                    self.way.forward(request._replace(body=request.body[: int(part * len(request.body))]))
                    reached.set()
                    killed.wait()
                    return None

                self.way.handle = handle
                job = self.start(PERFWICK, "fleet", "push", *self.at(self.way), *self.another())
                wait_until(reached.is_set, "the push has come so far")
                os.kill(job.pid, signal.SIGKILL)
                job.finish()
                killed.set()
                is_stored = (step, part) == (steps - 1, 1)
                self.assertEqual(self.in_fleet(), self.expected + (self.folded() if is_stored else Counter()))
                self.assertEqual("was there already" in self.push(), is_stored)
                self.assert_complete()

    def test_each_answer_is_lost_once(self) -> None:
        for step in range(self.steps()):
            self.way.requests.clear()
            self.way.handle = lambda request: (self.way.forward(request), None)[request.number == step]
            self.assertIn("pushed", self.wick("fleet", "push", *self.at(self.way), *self.another()).err)
            self.assert_complete()

    def test_two_attempts_are_both_completed(self) -> None:
        """The last insert of one arrives after another has been told that there is none."""
        held: list[Request] = []
        self.way.handle = lambda r: held.append(r) if is_commit(r) and not held else self.way.forward(r)
        self.wick("fleet", "push", *self.at(self.way), *self.another())
        self.assertEqual(self.way.forward(held[0]), (200, b"", None))
        self.assertEqual(self.count("pushes_v1"), 2)
        self.assert_complete()

    def test_a_server_is_killed_part_way(self) -> None:
        steps = self.steps()
        for step in (steps - 3, steps - 2, steps - 1):
            self.way.requests.clear()

            def handle(request: Request) -> Answer | None:
                answer = self.way.forward(request)
                if request.number != step:
                    return answer if request.number < step else Answer(400, b"gone")
                for server in self.servers:
                    server.stop(signal.SIGKILL)
                return None

            self.way.handle = handle
            self.assert_refused(self.attempt("fleet", "push", *self.at(self.way), *self.another()), "cannot push")
            revive(self.servers)
            self.assertEqual(self.in_fleet(), self.expected + (self.folded() if step == steps - 1 else Counter()))
            self.push()
            self.assert_complete()


class PushingToShards(Pushing):
    find_servers = staticmethod(fleets.two_shards)

    def init(self, *words: Word) -> str:
        return super().init(*self.at(self.servers[1]), "--cluster", "main", *words)

    def fill(self) -> None:
        for _ in range(40):
            self.push(*self.another())
            self.expected += self.folded()
            if all(self.count("pushes_v1_local", server, "date >= today() - 1") for server in self.servers):
                return
        self.fail("forty hosts have gone to one shard")

    def test_each_shard_holds_whole_pushes_and_either_answers_for_all(self) -> None:
        self.fill()
        for server in self.servers:
            self.assertEqual(self.count("samples_v1_local", server), 2 * self.count("pushes_v1_local", server))
            self.assertEqual(self.folded(*self.at(server)), self.expected)

    def test_runs_are_added_up_across_shards(self) -> None:
        self.fill()
        for _ in range(3):
            self.push(*self.another())
        result = self.wick("diff", *self.url, "-s", "sym", "--since", "1h", "--vs", "--since", "2h")
        self.assertRegex(result.out, r"(?s)as the mean of [1-9].*\+0\.0%.*heavy")
        self.assertEqual(result.err.count(f": {2 * self.count('pushes_v1')} samples in"), 2)

    def test_a_shard_that_is_away_is_an_error(self) -> None:
        """That holds for a user whose profile says to pass over it, and if it goes between two queries."""
        self.fill()
        for goes_at in (lambda request: True, is_sum):
            revive(self.servers)
            self.way.requests.clear()

            def handle(request: Request) -> Answer | None:
                if goes_at(request):
                    self.servers[1].stop(signal.SIGKILL)
                return self.way.forward(request)

            self.way.handle = handle
            result = self.attempt("export", "--format", "folded", *self.at(self.way), env={"CLICKHOUSE_USER": "careless"})
            self.assert_refused(result, "a shard cannot be reached")
            self.assertEqual(result.data, b"")

    def test_a_push_fails_while_its_shard_is_away(self) -> None:
        self.fill()
        host = self.servers[1].ask(f"SELECT labels[1] FROM `{self.database}`.pushes_v1_local LIMIT 1").decode().strip()
        words = ["--label", host, *self.another()]
        self.servers[1].stop(signal.SIGKILL)
        self.assert_refused(self.attempt("fleet", "push", *self.url, *words), "a shard cannot be reached")
        revive(self.servers)
        self.assertEqual(self.in_fleet(), self.expected)
        self.push(*words)
        self.assert_complete()

    def test_without_zookeeper_each_server_is_named(self) -> None:
        fresh = ["--url", f"{self.servers[0].url}?database=unmade"]
        self.assert_refused(self.attempt("fleet", "init", *fresh, "--cluster", "main"), "give --url for each")
        self.assert_refused(self.attempt("fleet", "init", *fresh, "--cluster", "other"), "knows no cluster 'other'")
        self.assert_refused(self.attempt("fleet", "init", *self.url), "made with --cluster")
        self.assertIn("2 shards of the cluster main, not replicated", self.init())


class Replicas(Interrupting):
    find_servers = staticmethod(fleets.replicated)
    init_options = ("--cluster", "main")
    fill = PushingToShards.fill

    def test_a_replica_stands_in_and_days_expire_everywhere(self) -> None:
        self.assertIn("2 shards of the cluster main, replicated", self.init())
        self.push("-i", Script(minutes_ago(5 * 24 * 60)).ran(0, 1, "main").save(self.folder / "old"))
        self.fill()
        self.assertIn("dropped 1 day", self.init("--retention", "2d"))
        first, second, other = self.servers
        tables = [f"{table}_v1_local" for table in ("pushes", "samples", "stacks", "frames", "binaries")]
        for server in self.servers:
            wait_until(lambda: not any(self.count(table, server, "date < today() - 3") for table in tables), "it has expired")
        totals = "SELECT sum(samples) FROM `{}`.samples_v1_local".format(self.database)
        queue = "SELECT count() FROM system.replication_queue WHERE type = 'GET_PART'"
        wait_until(lambda: first.ask(totals) == second.ask(totals) and not int(second.ask(queue)), "the replicas agree")
        first.stop(signal.SIGKILL)
        self.url = self.at(other)
        self.assertEqual(self.in_fleet(), self.expected)
        for _ in range(4):
            self.push(*self.another())
            self.assert_complete()
        # A push that has a day to drop does not wait for the replica.
        self.push("-i", Script(minutes_ago(2 * 24 * 60)).ran(0, 1, "main").save(self.folder / "old"))
        columns = "shard, generation + 1, format_version, 1, cluster_name, spreads_statements"
        other.ask(f"INSERT INTO `{self.database}`.settings_local SELECT {columns} FROM `{self.database}`.settings_local")
        self.assertIn("dropped 1 day", self.push(*self.another(), "--timeout", "60s"))
        # Rows that are sent again must not pass for a repetition.
        for server in (second, other):
            server.ask("SYSTEM STOP MERGES")
        self.push("--label", "host=again", *(words := self.another()))
        rows = lambda: sum(self.count("stacks_v1_local", server) for server in (second, other))
        before, second_of_push = rows(), int(time.time())
        wait_until(lambda: time.time() > second_of_push + 1.1, "a second has passed")
        self.push("--label", "host=again", *words)
        self.assertEqual(rows(), before + 2)

    def drop(self, database: str) -> None:
        """Nothing else uses these servers."""
        for server in self.servers:
            server.stop(signal.SIGKILL)


class Reading(Interrupting):
    def setUp(self) -> None:
        super().setUp()
        self.steps()
        self.export = ["export", "--format", "folded", *self.at(self.way)]

    def test_an_error_after_a_status_of_200(self) -> None:
        """The server's own comes first: without the setting that holds it back, and past its buffer."""
        sql = "SELECT toUInt8(1), number, number, toUInt64(throwIf(number = 200000)) FROM system.numbers FORMAT RowBinary"
        real = self.way.forward(Request(0, sql, "/", {"Content-Length": str(len(sql))}, sql.encode()))
        self.assertEqual(real.status, 200)
        for change, cause in (
            (lambda body: real.body, "ClickHouse error 395"),
            (lambda body: body + OLD_ERROR, r"Memory limit exceeded \(ClickHouse error 241\); choose fewer"),
            (lambda body: body[:-3] + NEW_ERROR, "Memory limit exceeded"),
            (lambda body: body[:-3], "makes no sense"),
            (lambda body: b"<html>Welcome</html>", "is that ClickHouse's HTTP port"),
        ):
            self.way.handle = lambda r: Answer(200, change(self.way.forward(r).body)) if is_sum(r) else self.way.forward(r)
            result = self.attempt(*self.export)
            self.assert_refused(result, cause)
            self.assertEqual(result.data, b"")
        self.way.handle = lambda r: Answer(200, OLD_ERROR) if is_commit(r) else self.way.forward(r)
        self.assert_refused(self.attempt("fleet", "push", *self.at(self.way), *self.another()), "error 241")

    def test_answers_that_are_cut_between_rows_are_asked_for_again(self) -> None:
        self.way.requests.clear()
        self.wick(*self.export)
        for step in range(2, len(self.way.requests)):
            for is_noticed_by_http in (False, True):
                self.way.requests.clear()
                self.way.handle = lambda r: Answer(200, b"", 10 if is_noticed_by_http else None) if r.number == step else self.way.forward(r)
                self.assertEqual(self.folded(*self.at(self.way)), self.expected)

    def test_a_push_that_is_completed_between_two_queries_is_left_out(self) -> None:
        words = self.another()
        self.way.handle = lambda request: (is_sum(request) and self.push(*words), self.way.forward(request))[1]
        self.assertEqual(self.folded(*self.at(self.way)), self.expected)

    def test_lost_rows_are_an_error_that_pushing_again_mends(self) -> None:
        self.servers[0].ask(f"TRUNCATE TABLE `{self.database}`.samples_v1")
        self.servers[0].ask(f"TRUNCATE TABLE `{self.database}`.stacks_v1")
        self.assert_refused(self.attempt("report", *self.url), "has 0 samples where 2 were pushed")
        self.assertIn("pushed", self.push("--ended", "3h"))
        self.assertEqual(self.in_fleet("--since", "1h"), self.expected)
        self.assertEqual(self.in_fleet(), self.expected)

    def test_a_replica_that_lags_is_asked_again_for_the_same_pushes(self) -> None:
        """Or one that is always a moment behind would never do."""
        words, lags = self.another(), [True]

        def handle(request: Request) -> Answer | None:
            if is_sum(request) and lags and lags.pop():
                self.push(*words)
                return Answer(200, b"")
            return self.way.forward(request)

        self.way.handle = handle
        self.assertEqual(self.folded(*self.at(self.way)), self.expected)

    def test_limits_of_the_user_cut_nothing_short(self) -> None:
        self.push(*self.another())
        self.assert_refused(self.attempt("report", *self.url, env={"CLICKHOUSE_USER": "stingy"}), "Limit for rows to GROUP BY")
        self.assert_refused(self.attempt("report", *self.url, env={"CLICKHOUSE_USER": "strict"}), "needs readonly=2")
        self.assertEqual(self.in_fleet(env={"CLICKHOUSE_USER": "reader"}), self.in_fleet())

    def test_trouble_that_may_pass_is_tried_five_times_ever_more_slowly(self) -> None:
        times: list[float] = []
        self.way.handle = lambda request: (times.append(time.monotonic()), Answer(503, b"busy"))[1]
        self.assert_refused(self.attempt(*self.export), r"refused \(HTTP status 503\): busy")
        self.assertEqual(len(times), 5)
        for earlier, later, least in zip(times, times[1:], (0.125, 0.25, 0.5, 1)):
            self.assertGreaterEqual(later - earlier, least)

    def test_a_server_that_never_answers(self) -> None:
        over = threading.Event()
        self.addCleanup(over.set)
        self.way.handle = lambda request: over.wait() and None
        self.assert_refused(self.attempt(*self.export, "--timeout", "1s"), "no answer in time")


class Secrets(FleetCase):
    def test_credentials(self) -> None:
        self.push("-i", self.script())
        (self.folder / "key").write_text(f"\ufeffwriter:{PASSWORD}\r\n")
        wrong = {"CLICKHOUSE_USER": "writer", "CLICKHOUSE_PASSWORD": "hunter2"}
        self.assertTrue(self.in_fleet("--credentials", "key", env=wrong))
        self.assertTrue(self.in_fleet(env=wrong | {"CLICKHOUSE_PASSWORD": PASSWORD}))
        (self.folder / "bare").write_text("hunter2\n")
        way, server = self.proxy(), self.servers[0].url
        way.handle = lambda request: Answer(403, b"hunter2 is wrong")
        for words, cause in (
            (self.url, "Wrong password"),
            (self.at(way), r"\*\*\* is wrong"),
            ([*self.url, "--credentials", "bare"], "does not start with a line USER:PASSWORD"),
            ([*self.url, "--credentials", "writer:hunter2"], "name of a file"),
            (["--url", server.replace("//", "//writer:hunter2@")], "--credentials"),
            (["--url", f"{server}?password=hunter2"], "--credentials"),
            ([f"--url={server}?database=a&password=hunter2"], "--credentials"),
            ([*self.url, "--password=hunter2"], "--password"),
            ([server.replace("//", "//writer:hunter2@")], r"unexpected argument 'http://\*\*\*@127"),
            (["-i", f"{server}?password=hunter2"], r"password=\*\*\*"),
        ):
            result = self.attempt("report", *words, env=wrong)
            self.assert_refused(result, cause)
            self.assertNotIn("hunter2", result.err)
        self.assertNotIn("hunter2", way.requests[0].path)

    def test_certificates_are_verified(self) -> None:
        self.push("-i", self.script())
        for name, address in (("right", "127.0.0.1"), ("other", "127.0.0.2")):
            words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test".split()
            self.call(tool("openssl"), *words, "-addext", f"subjectAltName=IP:{address}", "-keyout", "key", "-out", name)
            (self.folder / f"{name}.pem").write_text((self.folder / "key").read_text() + (self.folder / name).read_text())
        right, other = (self.proxy(self.folder / f"{name}.pem") for name in ("right", "other"))
        self.assertEqual(self.folded(*self.at(right), env={"SSL_CERT_FILE": "right"}), self.in_fleet())
        right.requests.clear()
        for way, env in ((right, {}), (right, {"SSL_CERT_FILE": "other"}), (other, {"SSL_CERT_FILE": "other"})):
            self.assert_refused(self.attempt("report", *self.at(way), env=env), "certificate is not trusted")
            self.assertFalse(way.requests)

    def test_only_a_fleet_loads_libcurl(self) -> None:
        self.push("-i", self.script())
        for words, is_loaded in (([], False), (self.url, True)):
            self.assertEqual("libcurl" in self.wick("report", *words, env={"LD_DEBUG": "files"}).err, is_loaded)
