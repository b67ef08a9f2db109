"""A script that saves what `run` gives: with_run.py DEFINITION ARGS SETTINGS FILE.

The arguments and the settings are JSON.
"""

import json
import sys
from pathlib import Path

import scrapekit_suite

definition, args, settings, path = sys.argv[1:]
with Path(path).open("w", encoding="utf-8") as file:
    for item in scrapekit_suite.run(definition, json.loads(args), json.loads(settings)):
        print(json.dumps(item), file=file)
