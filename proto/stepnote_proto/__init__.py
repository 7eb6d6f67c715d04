"""The gRPC contracts of stepnote's services. `python proto/generate.py` writes the stubs."""
