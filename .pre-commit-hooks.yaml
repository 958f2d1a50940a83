# Both read the whole repository, since renaming a file or a heading breaks links in files that did not change.
- id: linkcheck
  name: linkcheck
  description: Check the links between the repository's documents, without the network.
  entry: python -P -m linkcheck.cli.hook --internal
  args: [.]
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: linkcheck-web
  name: linkcheck, with web links
  description: Check every link in the repository's documents.
  entry: python -P -m linkcheck.cli.hook
  args: [.]
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0
