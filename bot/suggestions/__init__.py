"""What the bot says: each kind of suggestion, the comment, the `apply` rules and the scorecard."""
