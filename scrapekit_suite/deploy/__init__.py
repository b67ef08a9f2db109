"""Projects, their eggs, scrapyd servers and crontab lines."""
