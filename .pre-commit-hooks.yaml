# A file that is named is always sent to the model, so the hook passes no names and lets --diff choose.
- id: unfence-audit
  name: unfence audit
  description: Ask a model for the security flaws in the changed files.
  entry: unfence audit . --diff HEAD --allow-empty
  language: python
  pass_filenames: false
