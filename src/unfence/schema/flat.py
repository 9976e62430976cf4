from unfence.schema.flatten import Flat, flatten

__all__ = ["Flat", "flatten"]
