"""A security audit by a language model, in which a failure never reads as "no findings"."""

from unfence.audit.auditor import Interrupted, audit_paths
from unfence.audit.baseline import write_baseline
from unfence.audit.findings import Answer, Finding, Report, Skipped, Unaudited
from unfence.audit.sarif import to_sarif

__all__ = [
    "Answer",
    "Finding",
    "Interrupted",
    "Report",
    "Skipped",
    "Unaudited",
    "audit_paths",
    "to_sarif",
    "write_baseline",
]
