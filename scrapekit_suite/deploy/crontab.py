"""Schedules as crontab lines."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import secrets_in
from scrapekit_suite.deploy.egg import DeployError
from scrapekit_suite.languages.skrapr.schedules import Schedule
from scrapekit_suite.project import ARGUMENT_PREFIX
from scrapekit_suite.project.secret_arguments import secret_arguments
from scrapekit_suite.settings import NOTIFY

# Debian's cron takes no more. That is also far below the 128 KiB at which scrapyd loses a job.
MAX_COMMAND_BYTES = 998
# scrapyd keeps these for itself, or fails on them, or Scrapy does.
RESERVED_ARGUMENTS = frozenset(
    "project spider jobid priority setting settings name spider_name _version _job _project "
    "_spider self cls crawler crawler_or_spidercls".split()
)


def line(schedule: Schedule, command: str) -> str:
    if len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        hint = "move long arguments into the definition, and settings into the project"
        raise DeployError(f"cron takes commands of up to {MAX_COMMAND_BYTES} bytes: {hint}")
    return f"{times(schedule)} {command}"


def times(schedule: Schedule) -> str:
    """Write the five fields as every cron knows them: no names, and steps only on `*`.

    >>> times(Schedule.parse("5/20 */2 * JAN-mar fri-sun"))
    '5,25,45 */2 * 1-3 0,5-6'
    """
    sets = (schedule.minutes, schedule.hours, schedule.days, schedule.months, schedule.weekdays)
    return " ".join(map(_field, schedule.expression.split(), sets))


def _field(written: str, values: frozenset[int]) -> str:
    runs = [
        [value for _, value in run]
        for _, run in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0])
    ]
    listed = ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    if not written.startswith("*"):
        return listed
    # A leading star decides whether the day and the weekday must both fit, so it stays.
    star, more, _ = written.partition(",")
    return f"{star},{listed}" if more else star


def quoted(words: Sequence[str]) -> str:
    r"""Quote words for sh, inside a crontab, where `%` ends the command.

    >>> print(quoted(["a b", "100%"]))
    'a b' 100\%
    """
    if any(mark in word for word in words for mark in "\n\r"):
        raise DeployError("a crontab line cannot hold a line break")
    # Crons differ on what a backslash does before `\` or `%`. Empty quotes keep it from both.
    return shlex.join(words).replace("\\", "\\''").replace("%", "\\%")


def refuse_secrets(given: Mapping[str, str]) -> None:
    """Raise for a value that is secret by its name, or has a secret in a URL, a header or JSON."""
    for name, value in given.items():
        if any(secrets_in(name, value)) or (name == NOTIFY.name and NOTIFY.read(given)):
            _refuse(name)


def refuse_secrets_of(definition: Definition, args: Mapping[str, str]) -> None:
    """Raise for an argument that the definition sends as a secret, or that repeats one."""
    sent = secret_arguments(definition, args)
    for name, value in args.items():
        if name in sent or definition.secrets.mask(value) != value:
            _refuse(name)


def _refuse(name: str) -> NoReturn:
    hint = "let the project's settings or the definition read it from the environment"
    raise DeployError(f"{name} holds a password, which a crontab would show: {hint}")


def output_for(given: str, name: str) -> str:
    """Name the default output, so that definitions of one name in different folders share none.

    >>> output_for("uk/shop.yaml", "shop"), output_for("/srv/shop.yaml", "shop")
    ('uk.shop.jsonl', 'shop.jsonl')
    """
    path = Path(given)
    folders = () if path.is_absolute() else path.parent.parts
    return ".".join([*(folder for folder in folders if folder != ".."), name, "jsonl"])


def run_command(
    folder: Path, program: Sequence[str], args: Mapping[str, str], settings: Mapping[str, str]
) -> str:
    words = [*program, *_options("-a", args), *_options("-s", settings)]
    return f"{quoted(['cd', str(folder)])} && {quoted(words)}"


def post_command(
    url: str, job: Mapping[str, str], args: Mapping[str, str], settings: Mapping[str, str]
) -> str:
    """Make a command that schedules a job. If that is refused, it prints the response and fails."""
    fields = [*job.items()]
    for name, value in args.items():
        prefix = ARGUMENT_PREFIX if name in RESERVED_ARGUMENTS else ""
        fields.append((prefix + name, value))
    fields += [("setting", f"{name}={value}") for name, value in settings.items()]
    words = ["curl", "-fsSg", "--netrc-optional", "-m", "300", f"{url.rstrip('/')}/schedule.json"]
    for name, value in fields:
        words += ["-d", urlencode({name: value}, safe="/:=,{}")]
    return f"""! {quoted(words)} 2>&1 | grep -v '"status": "ok"'"""


def _options(flag: str, given: Mapping[str, str]) -> list[str]:
    return [word for name, value in given.items() for word in (flag, f"{name}={value}")]
