"""Translation and number formatting."""
