"""Tool calls: the tools that are offered, and the dialects that models call them in."""
