"""What runs tournaments: Celery tasks, formats, schedules, the sandbox. Not a public API."""
