"""Text on the screen, to timed sentences."""
