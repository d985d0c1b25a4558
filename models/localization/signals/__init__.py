"""Gathers evidence about files. A signal takes a search and gives a number for each file."""
