"""What speaks for a value: its support in the source, and how sure the model was."""
