"""Decides which value of a reply is the answer."""
