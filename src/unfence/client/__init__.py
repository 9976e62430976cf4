"""Asking a model until its answer is valid."""
