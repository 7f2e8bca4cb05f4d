# Copy into .gitlab-ci.yml. The image needs bash, git, curl, xz and the firmware's toolchain.
memcontract:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    # Set a version and where releases lie, or else MEMCONTRACT_ARCHIVE. With neither, the image's program is used.
    MEMCONTRACT_VERSION: ""
    MEMCONTRACT_RELEASES: https://github.com/OWNER/memcontract/releases/download
    MEMCONTRACT_DOWNLOADS: .memcontract-downloads
    # In a submodule, or a copy of that one file.
    MEMCONTRACT_INSTALL: tools/memcontract/ci/install.sh
  cache:
    - key: memcontract-release-$MEMCONTRACT_VERSION
      paths: [.memcontract-downloads]
    # A branch sees the default branch's cache only if "Use separate caches for protected branches" is off, which also
    # lets it write there. With Bear, use `--output build/compile_commands.json`: a cache is never put among sources.
    - key: memcontract-check-$CI_COMMIT_REF_SLUG
      fallback_keys: [memcontract-check-$CI_DEFAULT_BRANCH]
      paths: [build/.memcontract]
  before_script:
    - |
      if [ -n "$MEMCONTRACT_VERSION$MEMCONTRACT_ARCHIVE" ] || ! command -v memcontract; then
        PATH=$(bash "$MEMCONTRACT_INSTALL"):$PATH
      fi
  script:
    # Build too if the contract has `elf` or `workloads`.
    - cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DMEMCONTRACT_CHECK=OFF
    # A merged results pipeline has the change on top of the target branch, and only it sets the first variable.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - >-
      memcontract check ${base:+--against $base}
      --report gitlab=memory/quality.json --report junit=memory/junit.xml --report html=memory/report.html
  artifacts:
    when: always
    expose_as: Memory report
    paths: [memory/report.html]
    reports:
      codequality: memory/quality.json
      junit: memory/junit.xml
