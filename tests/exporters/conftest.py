import pytest


@pytest.fixture
def export(tmp_path):
    """Export after `earlier`, to a file opened as the suite's storage or Scrapy's opens it."""

    def run(exporter_class, items, earlier=b"", mode="r+b", **options):
        path = tmp_path / "feed"
        path.write_bytes(earlier)
        with path.open(mode) as file:
            file.seek(0, 2)
            exporter = exporter_class(file, **options)
            exporter.start_exporting()
            for item in items:
                exporter.export_item(item)
            exporter.finish_exporting()
        return path

    return run
