"""A local web page for writing a definition against one page.

`static/` talks to `app`, which keeps a `session`. Whatever runs the definition happens on the
`bench`, in a worker process that can be ended at any time.
"""
