"""The feature groups of Liu and others, and the ranker's own view. A missing value is NaN."""
