"""Every syntax check: in process, by a compiler, by a database, and the user's own. None runs the code."""
