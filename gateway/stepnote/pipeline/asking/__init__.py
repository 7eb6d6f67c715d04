"""Prompts for a chat model, and its replies."""
