"""The reply as text: reasoning, endings and fences. Nothing here knows a target."""
