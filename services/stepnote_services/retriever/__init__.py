"""The retriever service: searches of knowledge bases."""
