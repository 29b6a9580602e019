"""One module for each kind of page: its queries, and what it hands to its template."""
