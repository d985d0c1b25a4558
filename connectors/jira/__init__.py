"""This package talks to Jira Cloud and Jira Data Center through version 2 of their REST API."""
