"""This project's spiders: each file in definitions/, and any that you write by hand here."""
