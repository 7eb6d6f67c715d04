"""Frames, and how they change."""
