"""Carrying out a plan: check, fetch, build, publish."""
