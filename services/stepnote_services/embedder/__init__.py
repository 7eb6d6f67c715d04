"""The embedder service: vectors of texts and of frames, and the reader's tags of words."""
