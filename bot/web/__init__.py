"""The read-only web page, its JSON API, and `/health` and `/metrics`."""
