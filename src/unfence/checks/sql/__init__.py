"""SQL: PostgreSQL and SQLite by their own parsers, the other dialects by sqlglot."""
