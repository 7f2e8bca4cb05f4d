# Copy into .gitlab-ci.yml. The image needs git, the firmware's toolchain and memcontract.
memcontract:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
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
