"""Turns trials into figures, and into files to read."""
