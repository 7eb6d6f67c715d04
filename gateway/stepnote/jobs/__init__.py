"""Videos as jobs. SQL is the truth, and a queue only wakes the workers."""
