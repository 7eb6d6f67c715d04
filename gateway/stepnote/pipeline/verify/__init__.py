"""Holds a draft against its evidence. It raises flags, and never rewrites."""
