"""The suite's item pipelines. Each is imported only by a crawl that asks for it."""
