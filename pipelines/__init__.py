"""This project's own item pipelines."""
