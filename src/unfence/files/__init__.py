"""Whole files and edits: their names, their formats, and applying them."""

from unfence.files.changes import Changes
from unfence.files.project import Files

__all__ = ["Changes", "Files"]
