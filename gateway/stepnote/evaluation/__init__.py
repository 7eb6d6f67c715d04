"""Measures steps and notes against references."""
