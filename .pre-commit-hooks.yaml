- id: memcontract
  name: memcontract
  description: Holds the configured firmware build to its memory contract. The program must be on the PATH.
  entry: memcontract check --skip workloads
  language: system
  pass_filenames: false
  always_run: true
  # Debian 12's pre-commit does not know the newer name, `pre-commit`.
  stages: [commit, manual]
