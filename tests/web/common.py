"""A real `collegium serve`, on a free port of loopback."""

import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx


class Site(NamedTuple):
    url: str
    client: httpx.Client
    process: subprocess.Popen
    log: Path

    def send(self, route, source, options=None, **files):
        parts = {name: (path.name, path.read_bytes()) for name, path in files.items()}
        parts["source"] = (
            source if isinstance(source, tuple) else (source.name, source.read_bytes())
        )
        data = {"options": json.dumps(options or {})}
        return self.client.post(f"api/{route}", files=parts, data=data)

    def finish(self, analysis, source, options=None, until="ended", **files):
        """Run a job, and give its address and its last state."""
        started = self.send(f"run/{analysis}", source, options, **files)
        assert started.status_code == 202, started.text
        address = f"api/jobs/{started.json()['job']}"
        while not ((state := self.client.get(address).json())["ended"] or state[until]):
            time.sleep(0.03)
        return address, state


@contextmanager
def serving(*flags, **settings):
    command = [sys.executable, "-m", "collegium", "serve", "--port=0", *map(str, flags)]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, **settings
        ) as process,
    ):
        try:
            found = re.search(r"http://\S+", process.stdout.readline())
            assert found, Path(log.name).read_text()
            with httpx.Client(base_url=found[0], timeout=120, trust_env=False) as client:
                yield Site(found[0], client, process, Path(log.name))
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(20)


def hold(page, address):
    """Delay the next request to `address`, until the function returned is called."""
    held = []
    page.route(address, lambda route: held.append(route), times=1)

    def release():
        for _ in range(1200):
            if held:
                break
            page.wait_for_timeout(50)
        held[0].continue_()
        held[0].request.response().finished()
        page.wait_for_timeout(200)  # for the page to act on it
        return held[0].request

    return release
