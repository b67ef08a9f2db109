"""What the suite spider keeps track of while Scrapy crawls."""
