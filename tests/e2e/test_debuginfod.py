"""Binaries and debug files come from servers, which run on loopback here, and never hold a command up."""

import http.server
import os
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Callable

from harness import PERFWICK, Result, Word, tool, wait_until
from programs import SamplingCase, build
from stored import build_id, copy_program, record


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Servers(SamplingCase):
    def setUp(self) -> None:
        super().setUp()
        tool("debuginfod")  # which brings the library
        self.program = copy_program(self)
        self.identity = build_id(self, self.program)
        self.requests: list[str] = []
        self.finished = threading.Event()

    def serve(self, answer: Callable[[str], bytes | None]) -> None:
        """An answer of None is "not found"."""
        requests = self.requests

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                requests.append(self.path)
                body = answer(self.path)
                try:
                    self.send_response(404 if body is None else 200)
                    self.send_header("Content-Length", str(len(body or b"")))
                    self.end_headers()
                    self.wfile.write(body or b"")
                except ConnectionError:
                    pass

            def log_message(self, *_: object) -> None:
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for step in (server.server_close, server.shutdown, self.finished.set):
            self.addCleanup(step)
        self.port = server.server_port

    def stall(self, _: str) -> None:
        self.finished.wait()

    def environment(self, **more: str) -> dict[str, str]:
        return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.port}", **more}

    def ask(self, *words: Word, **more: str) -> Result:
        return self.wick(*words, env=self.environment(**more))

    def test_real_server(self) -> None:
        record(self, self.program, "--call-graph", "dwarf")
        expected = self.wick("script").out
        (self.folder / "served").mkdir()
        self.call(tool("objcopy"), "--only-keep-debug", self.program, "served/debug")
        self.call(tool("objcopy"), "--strip-all", self.program, "served/binary")
        self.program.unlink()
        # It listens on every address that it has, so it is given only the loopback one.
        if self.start(tool("unshare"), "-rn", tool("ip"), "link", "set", "lo", "up").finish().status:
            self.skipTest("no network namespace can be made for debuginfod")
        self.port = 8002
        serve = "ip link set lo up && exec debuginfod -p 8002 -d :memory: -F served"
        server = self.start("unshare", "-rn", "sh", "-c", serve)
        server.wait_for("started http server")
        beside = (tool("nsenter"), "-t", server.pid, "-U", "-n", "--preserve-credentials")
        for kind in ("executable", "debuginfo"):
            probe = (*beside, tool("debuginfod-find"), kind, self.identity)
            wait_until(
                lambda: not self.start(*probe, env=self.environment(HOME=self.new_home())).finish().status,
                "the server has read its folder",
            )
        result = self.call(*beside, PERFWICK, "script", env=self.environment())
        self.assertEqual(result.out, expected)
        self.assertRegex(result.err, r"downloaded \S+/shares from http://127.0.0.1:8002\n")
        self.assertRegex(result.err, r"downloaded the debug file of \S+/shares")

    def new_home(self) -> str:
        """The library remembers what it did not find."""
        return tempfile.mkdtemp(dir=self.folder)

    def test_only_what_is_sampled_and_missing_is_asked_for(self) -> None:
        record(self, self.program)
        contents = self.program.read_bytes()
        self.serve(lambda path: contents if path == f"/buildid/{self.identity}/executable" else None)
        self.ask("report")
        self.assertNotIn(self.identity, "".join(self.requests))
        self.program.unlink()
        self.assertIn("heavy", self.ask("report").out)
        sampled = {line.split()[0] for line in self.ask("buildid-list", "-H").out.splitlines()}
        self.assertLessEqual({path.split("/")[2] for path in self.requests}, sampled)
        self.assertEqual("".join(self.requests).count(self.identity), 1)
        self.port = free_port()
        self.assertIn("heavy", self.ask("report").out)

    def test_wrong_file(self) -> None:
        record(self, self.program)
        self.program.unlink()
        other = build("shares.c", "-Dheavy=other").read_bytes()
        self.serve(lambda path: other if self.identity in path else None)
        result = self.ask("report")
        self.assertNotRegex(result.out, "other|light")
        self.assertRegex(result.err, r"not using \S+: debuginfod gave it as \S+/shares, which it is not")

    def record_two_missing(self) -> None:
        second = copy_program(self, "-Dheavy=other", name="second")
        self.wick("record", "-e", "cpu-clock:u", "--", "sh", "-c", "./shares 40; ./second 40")
        shutil.rmtree(self.folder / ".debug", ignore_errors=True)
        self.program.unlink()
        second.unlink()

    def test_stalled_server_is_asked_once(self) -> None:
        self.record_two_missing()
        self.serve(self.stall)
        result = self.ask("report", DEBUGINFOD_TIMEOUT="2", DEBUGINFOD_RETRY_LIMIT="0")
        self.assertEqual(result.err.count("going on without debuginfod"), 1, result.err)
        self.assertEqual(len(self.requests), 1)

    def test_stalled_server_by_default(self) -> None:
        self.record_two_missing()
        self.serve(self.stall)
        result = self.ask("report")
        self.assertRegex(result.err, r"(?s)asking debuginfod for .*stalled for 5 s.*no names")
        self.assertEqual(len(self.requests), 1)
        cache = self.folder / ".cache/debuginfod_client"
        self.assertEqual([path for path in cache.glob("*/*")], [], "it is noted as not found")

    def test_unreachable_server(self) -> None:
        self.record_two_missing()
        self.port = free_port()
        self.assertEqual(self.ask("report").err.count("without debuginfod: Connection refused"), 1)
        refused = self.attempt("report", env=self.environment(DEBUGINFOD_TIMEOUT="soon"))
        self.assert_refused(refused, "DEBUGINFOD_TIMEOUT")

    def test_interrupt(self) -> None:
        self.record_two_missing()
        self.serve(self.stall)
        job = self.start(PERFWICK, "report", env=self.environment(DEBUGINFOD_TIMEOUT="0"))
        job.wait_for("asking debuginfod")
        os.kill(job.pid, signal.SIGINT)
        self.assertEqual(job.finish().status, -signal.SIGINT)
