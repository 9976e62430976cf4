"""Decides which blocks of a reply are the answer."""
