from unfence.schema.lint import Advice, lint

__all__ = ["Advice", "lint"]
