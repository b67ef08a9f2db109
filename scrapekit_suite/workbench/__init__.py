"""A local web page for writing a definition against one page.

`static/` talks to `app`, which keeps a `session` for each browser tab. The definition runs on the
`bench`, and whatever reaches the site runs in `tasks`: each in a worker that can be ended.
"""
