"""One row out for each row in, over files of any size: on all cores, with a model, or on Ray."""

from unfence.batch.cluster import parse_dataset
from unfence.batch.processing import process_file
from unfence.batch.row_fields import Fields
from unfence.batch.summary import Summary

__all__ = ["Fields", "Summary", "parse_dataset", "process_file"]
