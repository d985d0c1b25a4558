"""Predicts whether a report will lead to the code, which the literature calls query quality."""
