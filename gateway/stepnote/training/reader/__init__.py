"""Trains the reader on marked talk, on real narration and on approved documents."""
