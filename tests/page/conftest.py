import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.visitor import PATIENCE, Visitor

# Without these, Chromium calls its maker's servers.
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, no other test could start an event loop."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield running
        running.close()


@pytest.fixture
def site(browser, sites):
    return sites("embedded")


@pytest.fixture
def visit(browser, site):
    """Opens an address in a new browser profile, which must stay on the site and log no error."""
    with ExitStack() as stack:

        def open_page(address, *, key=None, on=site, **options):
            visitor = stack.enter_context(Visitor(browser, on.url, key, **options))
            visitor.page.goto(address)
            return visitor

        yield open_page


@pytest.fixture
def review(visit, api):
    def open_job(job, **options):
        visitor = visit(f"/#/jobs/{job['id']}", key=api.key, **options)
        expect(visitor.step(1)).to_be_visible()
        return visitor

    return open_job
