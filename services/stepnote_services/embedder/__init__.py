"""The embedder service: vectors of texts and of frames."""
