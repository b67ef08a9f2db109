"""The manual's crawl as a CSpider program."""

from scrapekit_suite.cspider import joinall, xpath

start_urls = ["127.0.0.1/index.html"]


def texts(body, query):
    return [" ".join(text.split()) for text in xpath(body, query)]


def process(spider, body, url):
    (title,), first = texts(body, "(//title)[1]"), texts(body, "(//p)[1]")
    spider.save(
        {
            "url": url,
            "title": title,
            "headings": texts(body, "//h1|//h2|//h3"),
            "first_paragraph": first[0] if first else None,
        }
    )
    spider.add_urls(joinall(url, xpath(body, "//a/@href")))
