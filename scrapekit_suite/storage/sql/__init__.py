"""Saves rows to a SQL database. `database.Database` is the way in."""
