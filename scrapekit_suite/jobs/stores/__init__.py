"""The places that can keep a job: a SQLite file, or Redis."""
