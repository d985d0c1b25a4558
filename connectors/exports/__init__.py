"""This package reads the files that trackers export.

Each format is put into its tracker's REST shape, and goes through the same parser as the API's replies.
"""
