"""Finds secrets, and keeps them out of logs, reports, job folders and recordings.

`names` and `logins` tell what is secret. `parts` and `spellings` tell what a secret may turn into.
`masking` takes known secrets out of a text, `logs` does so for the log, and `scrubbing` puts
stand-ins into a recording.
"""

from scrapekit_suite.core.secrets.logins import without_login
from scrapekit_suite.core.secrets.masking import Secrets
from scrapekit_suite.core.secrets.names import is_secret, secrets_in

__all__ = ["Secrets", "is_secret", "secrets_in", "without_login"]
