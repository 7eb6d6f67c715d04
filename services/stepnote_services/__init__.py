"""The embedder and the retriever, each as a gRPC server."""
