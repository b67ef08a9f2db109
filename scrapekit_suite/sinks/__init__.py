"""Plain writers for databases and spreadsheets. They know nothing of Scrapy."""
