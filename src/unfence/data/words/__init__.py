"""A number, a boolean or an option that a reply gives in words, perhaps after its reasoning."""
