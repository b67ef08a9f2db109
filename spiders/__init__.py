"""The spiders of this project, each named after its site."""
