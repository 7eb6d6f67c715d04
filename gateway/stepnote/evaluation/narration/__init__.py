"""Evaluation on real narration, which has labels by people and no video."""
