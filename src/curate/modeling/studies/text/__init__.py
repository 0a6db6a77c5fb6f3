"""Text, tokenised once, and what every study counts in it."""
