"""The arena itself: API, arbiter, site, tournaments, ratings and store. Not a public API."""
