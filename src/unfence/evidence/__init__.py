"""What speaks for a value: its place in the source."""
