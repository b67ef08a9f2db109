"""Faster stand-ins for some of Scrapy's parts. Each gives the same results as the original."""
