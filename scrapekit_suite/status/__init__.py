"""How each scraper is, by the history of its runs or a server's reports. It needs no Scrapy."""
