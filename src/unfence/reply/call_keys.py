"""The keys of a call that is written as JSON, for `Tools` and for a type alike."""

NAME_KEYS = ("name", "tool_name", "toolName", "tool", "function", "function_name", "action", "recipient_name")
ARGUMENT_KEYS = (
    *("arguments", "parameters", "args", "input", "action_input", "tool_input", "params"),
    *("tool_args", "tool_arguments", "kwargs"),
)
ID_KEYS = ("call_id", "id", "tool_call_id")
IDLE_KEYS = frozenset({*ID_KEYS, "type", "index", "status"})
"""They say nothing of what is called."""
HOLDER_KEYS = (
    *("tool_calls", "toolCalls", "function_calls", "tool_uses"),
    *("tool_call", "function_call", "functionCall", "function"),
)
"""A call stands under them, or a list of calls."""
