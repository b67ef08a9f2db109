"""This checkout's own Scrapy project. `scrapekit init` starts one of yours."""

BOT_NAME = "scrapekit_project"
ADDONS = {"scrapekit_suite.Addon": 100}
# scrapyd lists spiders without running add-ons, so the suite's are named here too.
SPIDER_MODULES = ["scrapekit_suite.spiders", "spiders"]
SCRAPEKIT_DEFINITIONS = "spiders.definitions"
SPIDER_LOADER_CLASS = "scrapekit_suite.spiders.SpiderLoader"
# `scrapy crawl` looks for the format of `-O` before it runs add-ons.
FEED_EXPORTERS = {
    "parquet": "scrapekit_suite.exporters.tables.ParquetExporter",
    "xlsx": "scrapekit_suite.exporters.tables.XlsxExporter",
}

# Each stays off until its own setting is given: WEBHOOK_URL, REQUEST_BUDGET.
ITEM_PIPELINES = {"pipelines.webhook.WebhookPipeline": 800}
DOWNLOADER_MIDDLEWARES = {"middlewares.budget.RequestBudgetMiddleware": 910}


class ProxiesAddon:
    """Lets `-s PROXIES=...` stand for SCRAPEKIT_PROXIES in this project."""

    def update_settings(self, settings):  # type: ignore[no-untyped-def]
        if settings["PROXIES"]:
            settings.set("SCRAPEKIT_PROXIES", settings["PROXIES"], settings.getpriority("PROXIES"))


ADDONS[f"{__name__}.ProxiesAddon"] = 50
