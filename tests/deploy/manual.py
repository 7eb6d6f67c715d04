"""The operator's page."""

import re

from tests.deploy.dockerfile import ROOT

PAGE = (ROOT / "docs/operations.md").read_text("utf-8")


def scripts_under(heading):
    section = re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^##|\Z)", PAGE)[1]
    return re.findall(r"(?s)```sh\n(.*?)```", section)
