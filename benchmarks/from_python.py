"""A crawl as a user's script starts it: from_python.py ARGS SETTINGS, both as JSON."""

import json
import sys

from scrapy.crawler import AsyncCrawlerProcess

from scrapekit_suite.spiders import SuiteSpider

args, settings = map(json.loads, sys.argv[1:])
process = AsyncCrawlerProcess({"ADDONS": {"scrapekit_suite.Addon": 100}, **settings})
process.crawl(crawler := process.create_crawler(SuiteSpider), **args)
process.start()
sys.exit(bool(crawler.stats.get_value("finish_reason_error")))
