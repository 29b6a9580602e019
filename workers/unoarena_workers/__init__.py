"""The Celery workers, their sandboxes, the scheduler and the house bots. Not a public API."""
