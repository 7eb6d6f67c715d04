from pathlib import Path

import pytest

from stepnote.exports.reading import read_document


@pytest.fixture(scope="session")
def document_file():
    return Path(__file__).parent.parent / "fixtures" / "document-v1.steps.json"


@pytest.fixture
def document(document_file):
    return read_document(document_file)
