"""Facts about words, numbers and languages."""
