"""From bytes to text to a tree; links and URLs."""
