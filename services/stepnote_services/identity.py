"""Says which weights a service has loaded, in the same words on every replica."""

import hashlib

from stepnote import hub
from stepnote_proto.v1.common_pb2 import Model


def identify(name: str, dimensions: int) -> Model:
    """Of a loaded model. An open_clip name has no revision: its tag fixes the weights."""
    folder = hub.cached(name)
    if folder is None or folder.parent.name == "snapshots":
        return Model(name=name, revision=folder.name if folder else "", dimensions=dimensions)
    # By content: each replica's copy of a folder has times of its own.
    digest = hashlib.sha256()
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return Model(name=name, revision=digest.hexdigest()[:40], dimensions=dimensions)
