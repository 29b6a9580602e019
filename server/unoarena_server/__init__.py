"""The arena itself: arbiter, API, store, ratings, metrics and site. Not a public API."""
