"""Crawls that outlive their process: in a job folder, or shared through Redis."""
