"""The `Target` protocol, and one module for each kind of target. Nothing else asks which kind it has."""
