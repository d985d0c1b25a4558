"""What the bot keeps: issues, cursors, links, models, predictions and comments."""
