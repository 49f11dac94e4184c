"""Drives headless Chromium through its debugging pipe, with the events that a mouse and a keyboard cause."""

import json
import os
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import PATIENCE, Job, common_folder

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
).split()
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}
CONTROL, SHIFT = 2, 8
# The page unpacks its data after it has loaded.
READY = """new Promise((done) => {
    const isBusy = () => document.getElementById("status")?.innerText.endsWith("…");
    const check = () => (isBusy() ? setTimeout(check, 5) : done());
    check();
})"""


class Browser:
    def __init__(self) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise unittest.SkipTest("chromium is not installed")
        home = Path(tempfile.mkdtemp(dir=common_folder()))
        flags = [*FLAGS, f"--user-data-dir={home}", *([] if os.geteuid() else ["--no-sandbox"])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        words = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags, "about:blank"]
        self.job = Job(words, home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread = b""
        self.last_id = 0
        self.events: list[dict[str, Any]] = []
        self.tab: dict[str, str] = {}
        target = self.send("Target.createTarget", url="about:blank")
        self.tab = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def close(self) -> None:
        """Chromium ends when its commands do."""
        assert self.job.process.stdin
        self.job.process.stdin.close()
        self.job.finish()

    def receive(self) -> Any:
        answers = self.job.process.stdout
        assert answers
        while b"\0" not in self.unread:
            more = select.select([answers], [], [], PATIENCE)[0] and answers.read(1 << 20)
            assert more, f"Chromium does not answer:\n{self.job.printed()[1]}"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method: str, **parameters: Any) -> Any:
        assert self.job.process.stdin
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters} | self.tab
        self.job.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, *methods: str) -> list[Any]:
        """The parameters of such events since the page was opened."""
        return [event["params"] for event in self.events if event["method"] in methods]

    def evaluate(self, expression: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self) -> None:
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def resize(self, width: int, height: int) -> None:
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.settle()

    def open(self, path: Path) -> None:
        self.resize(1280, 720)
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(READY)
        self.settle()

    def prefer(self, scheme: str) -> None:
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.settle()

    def point(self, x: float, y: float) -> None:
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        self.settle()

    def drag(self, x: float, y: float, to_x: float, modifiers: int = 0) -> None:
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        common = {"y": y, "button": "left", "clickCount": 1, "modifiers": modifiers}
        for kind, at in (("mousePressed", x), ("mouseMoved", to_x), ("mouseReleased", to_x)):
            self.send("Input.dispatchMouseEvent", type=kind, x=at, **common)
        self.settle()

    def click(self, x: float, y: float, modifiers: int = 0) -> None:
        self.drag(x, y, x, modifiers)

    def press(self, *keys: str, modifiers: int = 0) -> None:
        for key in keys:
            text = "" if modifiers else key if len(key) == 1 else "\r" if key == "Enter" else ""
            common = {"key": key, "modifiers": modifiers, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **common)
            self.send("Input.dispatchKeyEvent", type="keyUp", **common)
        self.settle()
