"""Saved-page tests: recording pages, replaying them, and telling what has changed."""

FOLDER_SUFFIX = ".tests"
TEST_SUFFIX = ".test.json"
