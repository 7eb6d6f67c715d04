"""Text on the screen, as evidence where nobody narrates."""
