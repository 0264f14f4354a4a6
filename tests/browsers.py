"""Real browsers behind one small interface. Playwright drives Chromium, but not a distribution's own Firefox."""

import json
import os
import shutil
import socket
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager

import pytest

WIDTH, HEIGHT = 1100, 700


class Browser:
    def until(self, expression):
        deadline = time.monotonic() + 30
        while not self.value(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)

    def texts(self, selector):
        """Of the elements that are displayed."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(one => one.checkVisibility()).map(one => one.textContent)")


class Chromium(Browser):
    def __init__(self, page):
        self.page = page

    def open(self, path, width=WIDTH):
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto(path.as_uri())

    def value(self, expression):
        return self.page.evaluate(expression)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def type(self, selector, text):
        self.page.fill(selector, text)

    def back(self):
        self.page.go_back(wait_until="commit")

    def screenshot(self):
        return self.page.screenshot()


class Firefox(Browser):
    """Over Marionette, its own protocol: a length, a colon and a JSON array, each way."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._send("NewSession")
        self._send("SetWindowRect", width=WIDTH, height=HEIGHT + 90)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def _element(self, selector):
        return next(iter(self._send("FindElement", using="css selector", value=selector).values()))

    def open(self, path, width=WIDTH):
        if width != WIDTH:  # its window cannot be as narrow as a phone
            frame = f'<iframe src="{path.name}" style="width: {width}px; height: {HEIGHT - 40}px; border: 0"></iframe>'
            (path := path.with_name("frame.html")).write_text(frame)
        self._send("Navigate", url=path.as_uri())
        if width != WIDTH:
            self._send("SwitchToFrame", id=0)

    def value(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        self._send("ElementClick", id=self._element(selector))

    def type(self, selector, text):
        self.value(f"document.querySelector({json.dumps(selector)}).value = ''")
        self._send("ElementSendKeys", id=self._element(selector), text=text)

    def back(self):
        self._send("Back")

    def screenshot(self):
        return b64decode(self._send("TakeScreenshot", full=False))


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


@contextmanager
def chromium(folder):
    program = _program("chromium", "google-chrome")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"], env=_variables(folder))
        yield Chromium(browser.new_page(color_scheme="light"))


@contextmanager
def firefox(folder):
    words = [_program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile", folder]
    settings = {"marionette.port": 0, "network.dns.disabled": True}  # any free port, and no calls home
    (folder / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(one)});\n' for name, one in settings.items())
    )
    with subprocess.Popen(
        words, env=_variables(folder), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            port, deadline = folder / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


def _variables(folder):
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
