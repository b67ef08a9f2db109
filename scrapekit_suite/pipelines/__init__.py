"""Item pipelines."""

from scrapekit_suite.pipelines.save import SavePipeline

__all__ = ["SavePipeline"]
