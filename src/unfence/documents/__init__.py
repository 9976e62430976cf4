"""Texts of any length: reading them, cutting them into parts, and joining the parts' answers. No model."""
