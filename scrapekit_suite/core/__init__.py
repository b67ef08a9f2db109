"""Types and helpers that every definition language shares. Nothing here imports Scrapy."""
