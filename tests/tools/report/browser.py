"""Headless Chromium with no network, driven through a pipe by the DevTools protocol."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# Ubuntu's chromium is a snap, which sees neither our files nor the pipe.
PROGRAM = shutil.which("chromium-headless-shell")
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory()
        theirs_in, ours_out = os.pipe()
        ours_in, theirs_out = os.pipe()

        def give_pipes():
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (theirs_in, theirs_out)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        self.process = subprocess.Popen(
            [
                PROGRAM,
                "--remote-debugging-pipe",
                "--no-sandbox",  # it does not start as root otherwise, and sees only our pages
                "--disable-gpu",
                "--hide-scrollbars",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={self.home.name}",
            ],
            preexec_fn=give_pipes,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.commands, self.replies = open(ours_out, "wb"), open(ours_in, "rb")  # noqa: SIM115
        self.unread = b""
        self.sent = 0
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.wait()
        self.commands.close()
        self.replies.close()
        self.home.cleanup()

    def send(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(message).encode() + b"\0")
        self.commands.flush()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.replies.read1(1 << 20)
            assert more, "Chromium ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.send(method, **params)
        while (reply := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1366, height=768, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events = []
        self.url = Path(path).as_uri()
        self.call("Page.navigate", url=self.url)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(FRAMES)

    def problems(self):
        """Script errors, anything that was logged, and requests for more than the page."""
        self.evaluate(FRAMES)
        urls = [each["request"]["url"] for each in self.seen("Network.requestWillBeSent")]
        return [
            *self.seen("Runtime.exceptionThrown"),
            *self.seen("Runtime.consoleAPICalled"),
            *self.seen("Log.entryAdded"),
            *[url for url in urls if url not in (self.url, "data:,")],
        ]

    def evaluate(self, script):
        done = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in done, (done, self.seen("Runtime.exceptionThrown"))
        return done["result"].get("value")

    def each(self, selector, expression):
        """The expression's value for each matching element, which it calls e."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def centre(self, selector, index=0):
        """Where the element is, once scrolled into view."""
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}}); {FRAMES}")
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def mouse(self, kind, x, y):
        button = {} if kind == "Moved" else {"button": "left", "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **button)
        self.evaluate(FRAMES)

    def hover(self, selector, index=0):
        self.mouse("Moved", *self.centre(selector, index))

    def click(self, selector, text=None):
        place = self.centre(selector, self.texts(selector).index(text) if text else 0)
        self.mouse("Pressed", *place)
        self.mouse("Released", *place)

    def choose(self, selector, text):
        choice = f"e.value = {json.dumps(text)}, e.dispatchEvent(new Event('change'))"
        self.each(selector, f"({choice})")
        self.evaluate(FRAMES)

    def screenshot(self, path):
        self.evaluate(f"scrollTo(0, 0); {FRAMES}")
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self.call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        Path(path).write_bytes(base64.b64decode(shot["data"]))
