from scrapekit_suite.cli import main

main(prog_name="scrapekit")
