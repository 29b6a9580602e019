"""SQL: the schema, and the queries on it. Functions take a session and do not commit."""
