name: memcontract
description: Holds a configured firmware build to its memory contract, and reports on the pull request.

inputs:
  contract:
    description: The contract.
    default: memcontract.yaml
  target:
    description: One of the contract's targets. Empty checks them all.
    default: ""
  against:
    description: The git ref whose contract and baselines are enforced too. Empty for none.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  skip:
    description: "`workloads` runs no app."
    default: ""
  comment:
    description: Whether to keep one comment on the pull request up to date.
    default: "true"
  token:
    description: The token to comment with. It needs write access to pull requests.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 the contract holds, 1 it is violated, 2 bad input, 3 inconclusive.
    value: ${{ steps.check.outputs.exit-code }}
  reports:
    description: The folder that holds report.html, report.md, report.sarif and report.json.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Build memcontract, unless it is installed
      shell: bash
      run: |
        command -v memcontract && exit
        "$GITHUB_ACTION_PATH/dev" build
        echo "$GITHUB_ACTION_PATH/build/bin" >>"$GITHUB_PATH"

    - name: Check
      id: check
      shell: bash
      env:
        CONTRACT: ${{ inputs.contract }}
        TARGET: ${{ inputs.target }}
        AGAINST: ${{ inputs.against }}
        BASE_SHA: ${{ github.event.pull_request.base.sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        SKIP: ${{ inputs.skip }}
      run: '"$GITHUB_ACTION_PATH/ci/github/check.sh"'

    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request
      uses: actions/github-script@v7
      env:
        ACTION_FOLDER: ${{ steps.check.outputs.action-folder }}
        REPORTS: ${{ steps.check.outputs.reports }}
        CONTRACT: ${{ inputs.contract }}
        TARGET: ${{ inputs.target }}
      with:
        github-token: ${{ inputs.token }}
        script: await require(`${process.env.ACTION_FOLDER}/ci/github/comment.js`)({ github, context, core })

    - name: Give the verdict
      shell: bash
      env:
        EXIT_CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$EXIT_CODE"
