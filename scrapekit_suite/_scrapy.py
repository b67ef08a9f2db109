"""Every use of a private or undocumented part of Scrapy. Each has a contract test."""
