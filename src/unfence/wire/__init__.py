"""One decoder for each wire format, shared by `Reply.of`, the back ends and batch."""
