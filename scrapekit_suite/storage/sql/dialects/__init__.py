"""One module for each kind of database, named for the start of its URLs' scheme.

A module's `DIALECT` is its subclass of `Dialect`. It is imported only when a URL asks for it.
"""
