"""What speaks for a value: its place in the source."""

NEEDS_SOURCE = "the target has Quoted values, so it needs the text that they are quoted from: pass source="
