"""The built-in tasks. Each is a dataclass whose fields are its properties."""
