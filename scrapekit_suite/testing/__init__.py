"""Keeping definitions working: saved-page tests and repair hints."""
