"""This project's own downloader middlewares."""
