"""The methods that make independent draws."""
