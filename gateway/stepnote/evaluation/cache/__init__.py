"""Keeps what is slow to compute, so that a rerun pays only for what changed."""
