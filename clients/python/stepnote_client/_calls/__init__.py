"""The API's calls, each written once. Both clients make their methods from these."""
