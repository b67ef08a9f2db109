"""One package for each definition language; each compiles a `Source` to a `Definition`."""
