"""Definitions that travel with the project: `-a definition=NAME` finds them."""
