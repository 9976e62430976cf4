"""The languages that tree-sitter judges. Its grammars are made for editors, so they are approximate."""
