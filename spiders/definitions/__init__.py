"""Definitions that travel with the project. Each is a spider: `scrapy crawl bookshop`."""
