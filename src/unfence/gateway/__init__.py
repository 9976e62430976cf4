"""A server before a model, in OpenAI's, Anthropic's and Ollama's protocols. It needs the extra `serve`."""

from unfence.gateway.app import create_app

__all__ = ["create_app"]
