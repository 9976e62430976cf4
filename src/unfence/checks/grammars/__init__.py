"""The languages that tree-sitter checks. Its grammars are made for editors, so they are approximate."""
