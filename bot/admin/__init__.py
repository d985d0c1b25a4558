"""Setting the bot up, checking it, backing it up and trying it out."""
