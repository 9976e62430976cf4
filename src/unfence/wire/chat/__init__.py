"""OpenAI's chat completions, which LiteLLM and most servers copy."""
