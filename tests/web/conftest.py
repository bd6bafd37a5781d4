import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.common import serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = 120_000  # milliseconds: a first job compiles its kernels, perhaps on a busy machine


@pytest.fixture(scope="session")
def site():
    with serving() as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="session")
def long_job(tmp_path_factory):
    """Lists that take far longer to cluster than any test waits."""
    path = tmp_path_factory.mktemp("long") / "many.csv"
    lists = np.random.default_rng(0).random((60_000, 200)).argsort(axis=1)[:, :8] + 1
    pd.DataFrame(lists).add_prefix("pref").to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-quic"])


@pytest.fixture
def page(browser, site):
    """Any console error, dialog or outside request fails the test."""
    context, faults = browser.new_context(base_url=site.url), []
    context.set_default_timeout(PATIENCE)

    def watch(message):
        refused = "status of 400" in message.text and "/api/" in message.location["url"]
        if message.type in ("error", "warning") and not refused:
            faults.append(message.text)

    context.on("console", watch)
    context.on("weberror", lambda failure: faults.append(failure.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda one: one.url.startswith(site.url) or faults.append(one.url))
    yield context.new_page()
    context.close()
    assert not faults
