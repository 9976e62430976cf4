"""An OpenAI-compatible server in front of a model. It needs the extra `serve`."""

from unfence.gateway.app import create_app

__all__ = ["create_app"]
