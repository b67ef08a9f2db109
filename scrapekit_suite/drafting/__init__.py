"""Finds selectors: for drafts, for clicks in the workbench, and for repairs."""
