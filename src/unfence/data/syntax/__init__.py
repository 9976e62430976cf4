"""Reads the notations that models write data in."""
