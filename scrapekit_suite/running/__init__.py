"""Starts a crawl: for the command line, for a script, or in a child process for `run`."""
