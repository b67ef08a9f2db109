"""The Python expressions of `expr` and `where`. Only a file that has one imports this.

`syntax` parses and checks an expression once, `evaluator` runs it within `limits`, and `library`
has all that it can call. `expression` joins them to the page that is being read.
"""

from scrapekit_suite.languages.crawlfile.expressions.expression import Expression

__all__ = ["Expression"]
