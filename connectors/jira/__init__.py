"""Jira Cloud and Data Center over REST v2."""
