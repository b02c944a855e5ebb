"""Every read of the database and the search index, shared by the pages and the API."""
