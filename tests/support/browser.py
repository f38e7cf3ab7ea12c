"""Drives headless Chromium as a user would, through the DevTools protocol on a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .tools import TIMEOUT_SECONDS

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3 and answers on 4.
WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'


class Browser:
    """One tab."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.commands, self.answers = process.stdin, process.stdout
        self.unread = b""
        self.last_id = 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], TIMEOUT_SECONDS)[0], "Chromium hangs"
            more = os.read(self.answers.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def events_named(self, *methods: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event["method"] in methods]

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        self.evaluate(
            "new Promise((done) => document.readyState === 'complete'"
            " ? done() : addEventListener('load', () => done()))"
        )

    def evaluate(self, expression: str) -> Any:
        """Also fails if the page has had any error."""
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        assert not self.events_named("Runtime.exceptionThrown", "Log.entryAdded")
        return answer["result"].get("value")

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of an expression in `it` for each element."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((it) => {expression})")

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "it.textContent")

    def rows(self, selector: str) -> list[list[str]]:
        return self.each(f"{selector} tbody tr", "[...it.cells].map((cell) => cell.textContent)")

    def click(self, selector: str, text: str = "") -> None:
        """Clicks with the mouse on the first such element that holds the text."""
        box = self.evaluate(
            f"""{{
                const it = [...document.querySelectorAll({json.dumps(selector)})]
                    .find((each) => each.textContent.includes({json.dumps(text)}));
                it.scrollIntoView({{block: "center"}});
                it.getBoundingClientRect().toJSON();
            }}"""
        )
        place = {"x": box["x"] + min(box["width"] / 2, 10), "y": box["y"] + box["height"] / 2}
        for step in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **place)

    def type(self, selector: str, text: str) -> None:
        self.click(selector)
        self.call("Input.insertText", text=text)

    def quit(self) -> None:
        self.session = {}
        self.call("Browser.close")

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextlib.contextmanager
def chromium(folder: Path) -> Iterator[Browser]:
    """`folder` is new and empty, and takes all that Chromium writes."""
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    with subprocess.Popen(
        ["sh", "-c", WITH_PIPES, "sh", program, *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=dict(os.environ, HOME=str(folder)),
    ) as process:
        try:
            browser = Browser(process)
            yield browser
            browser.quit()
            process.wait(TIMEOUT_SECONDS)
        finally:
            process.terminate()
