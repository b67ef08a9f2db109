from scrapekit_suite.cspider import xpath

start_urls = ["127.0.0.1/index.html"]


def process(spider, body, url):
    spider.save_all(xpath(body, "//tr/td[1]"))
