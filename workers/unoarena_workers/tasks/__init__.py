"""What each Celery task does. Doing any of it twice is harmless."""
