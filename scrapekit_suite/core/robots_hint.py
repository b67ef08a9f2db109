"""What to tell someone whom robots.txt keeps from a page."""

# The reason that Scrapy's middleware gives.
FORBIDDEN = "Forbidden by robots.txt"
HINT = "if the site is yours or you have its permission, -s ROBOTSTXT_OBEY=False ignores robots.txt"
