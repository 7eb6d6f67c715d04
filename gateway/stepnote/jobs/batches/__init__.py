"""Many jobs from one file, each of which succeeds or fails alone."""
