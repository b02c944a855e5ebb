"""HTML pages. Views call app.queries and app.services, and contain no business rules."""
