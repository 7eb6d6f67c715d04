import pytest

from stepnote.knowledge.sentences import split_sentences
from stepnote.knowledge.sources import read_sources


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    def passages(name, content, credit=None):
        path = tmp_path_factory.mktemp("source") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_sources([path], credit))

    return passages


@pytest.fixture(scope="session")
def sentences(read):
    """What a note could quote from the file."""
    return lambda *file: [it for found in read(*file) for it in split_sentences(found.text)]
