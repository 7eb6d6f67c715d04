"""A folder of labelled videos, and the examples that training reads from it."""

from stepnote.training.dataset.reading import read_examples

__all__ = ["read_examples"]
