"""Saves rows to a SQL database."""
