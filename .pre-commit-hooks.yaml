# Without --force-exclude, a file of secrets in the commit would count as named, and be sent to the model.
- id: unfence-audit
  name: unfence audit
  description: Ask a model for the security flaws in the files that pre-commit gives it.
  entry: unfence audit --force-exclude --allow-empty
  language: python
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
