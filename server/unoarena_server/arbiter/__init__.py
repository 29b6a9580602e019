"""The arbiter: it referees games over bots' streams, and stores nothing."""
