"""Earlier reports of the same bug."""
