"""Where items are kept: the `Sink` protocol, local files, and SQL databases."""
