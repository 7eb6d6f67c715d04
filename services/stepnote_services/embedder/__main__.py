from argparse import Namespace

from stepnote import hub
from stepnote.knowledge.encoders import FrameEncoder, SentenceEncoder
from stepnote.settings.schema import Settings
from stepnote_services.command import Parser, run
from stepnote_services.embedder.service import Embedder


def _make(settings: Settings, arguments: Namespace) -> Embedder:
    return Embedder(
        SentenceEncoder(settings.embedder.model, hub.fetch),
        FrameEncoder(settings.embedder.image_model, hub.fetch),
        queue=arguments.queue,
    )


if __name__ == "__main__":
    about = "Serve vectors of texts and frames over gRPC."
    run(Parser("embedder", about, port=50051, metrics_port=9101), _make)
