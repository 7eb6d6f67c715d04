import os
from pathlib import Path

import pytest

import stepnote  # noqa: F401  (turns telemetry off before any test imports a library)

# With a gRPC server in this process, its fork handlers can crash a program that a test starts.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

pytest_plugins = ["tests.stack.fixtures"]

ROOT = Path(__file__).parent.parent
OPTIONAL_DATA = "the optional third-party data is not in ../shared/data"


def pytest_addoption(parser):
    parser.addoption(
        "--servers",
        choices=["replay", "live", "record"],
        default="replay",
        help="for tests/live: recorded replies, the servers in STEPNOTE_*__URL, or those, recorded",
    )


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(OPTIONAL_DATA)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a missing program or server is a failure, not a skip."""
    report = yield
    if os.environ.get("CI") and report.skipped and OPTIONAL_DATA not in str(report.longrepr):
        report.outcome = "failed"
    return report
