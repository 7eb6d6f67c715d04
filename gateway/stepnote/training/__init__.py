"""Makes training data from videos, and fine-tunes the ExpStar model on it."""
