"""Whether a report will lead to the code."""
