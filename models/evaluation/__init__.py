"""Measuring the models on a project's own history."""
