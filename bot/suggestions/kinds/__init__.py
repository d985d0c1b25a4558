"""One file for each kind of claim or rider. `bot.suggestions.registry` lists them."""
