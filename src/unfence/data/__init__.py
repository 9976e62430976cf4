"""JSON: find the candidates, read them, choose one, fit it to the target and validate it."""
