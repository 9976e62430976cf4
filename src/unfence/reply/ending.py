"""Moved to `wire.ending`."""

from unfence.wire.ending import *  # noqa: F403
