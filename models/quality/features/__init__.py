"""Computes the query-quality features of Liu and others, and some from the ranker itself. A missing value is NaN."""
