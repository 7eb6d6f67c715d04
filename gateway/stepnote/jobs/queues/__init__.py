"""The two ways to run workers: as a child of the API, or under Celery."""
