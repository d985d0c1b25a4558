"""Keys4BR: a RoBERTa tuned on the sentences that lead to the code."""
