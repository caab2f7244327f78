# The whole repository is checked each time: a deleted file, which is never passed to a hook, can
# break a package too. Name folders in `args` to check only those.
- id: pt-validate
  name: pt validate
  description: Check plank profiles, plugins and marketplaces.
  entry: pt validate
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
