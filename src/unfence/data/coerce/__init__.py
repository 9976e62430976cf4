"""Fits a value to the target, and validates it."""
