"""Whole files and edits: their names, their formats, and applying them."""
