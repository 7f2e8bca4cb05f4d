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
    description: The token to comment with. It needs write access to pull requests, which one from a fork lacks.
    default: ${{ github.token }}
  version:
    description: The release to download, such as 0.2.0. With neither this nor `archive`, the program on the PATH is used, or else built.
    default: ""
  archive:
    description: An archive on the runner, to use instead of a download.
    default: ""
  sha256:
    description: The archive's checksum. Empty takes it from the .sha256 file beside the archive.
    default: ""
  releases:
    description: The address below which vVERSION/ holds a release's files. Empty means this action's repository.
    default: ""
  check:
    description: "`false` only puts the program on the PATH."
    default: "true"
  cache:
    description: The folders in which checks cache their work, to keep from run to run. Empty for none.
    default: "**/.memcontract"

outputs:
  exit-code:
    description: 0 the contract holds, 1 it is violated, 2 bad input, 3 inconclusive.
    value: ${{ steps.check.outputs.exit-code }}
  reports:
    description: The folder that holds report.html, report.md, report.json, and report.sarif for github/codeql-action/upload-sarif.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Keep the download
      if: inputs.version != '' && inputs.archive == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/memcontract-downloads
        key: memcontract-release-${{ inputs.version }}-${{ inputs.sha256 }}

    - name: Install
      shell: bash
      env:
        MEMCONTRACT_VERSION: ${{ inputs.version }}
        MEMCONTRACT_ARCHIVE: ${{ inputs.archive }}
        MEMCONTRACT_SHA256: ${{ inputs.sha256 }}
        MEMCONTRACT_RELEASES: ${{ inputs.releases }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        export MEMCONTRACT_RELEASES=${MEMCONTRACT_RELEASES:-${REPOSITORY:+$GITHUB_SERVER_URL/$REPOSITORY/releases/download}}
        folder=$(MEMCONTRACT_DOWNLOADS=$RUNNER_TEMP/memcontract-downloads "$GITHUB_ACTION_PATH/ci/install.sh")
        # Putting a folder such as /usr/bin first could change which compiler the job uses.
        [[ $(command -v memcontract) == "$folder/memcontract" ]] || echo "$folder" >>"$GITHUB_PATH"

    - name: Keep the check's cache
      if: inputs.check == 'true' && inputs.cache != ''
      uses: actions/cache@v5
      with:
        path: ${{ inputs.cache }}
        key: memcontract-check-${{ github.job }}-${{ inputs.contract }}-${{ inputs.target }}-${{ github.sha }}
        restore-keys: memcontract-check-${{ github.job }}-${{ inputs.contract }}-${{ inputs.target }}-

    - name: Check
      id: check
      if: inputs.check == 'true'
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
      if: inputs.check == 'true' && inputs.comment == 'true' && github.event.pull_request
      uses: actions/github-script@v8
      env:
        ACTION_FOLDER: ${{ steps.check.outputs.action-folder }}
        REPORTS: ${{ steps.check.outputs.reports }}
        CONTRACT: ${{ inputs.contract }}
        TARGET: ${{ inputs.target }}
      with:
        github-token: ${{ inputs.token }}
        script: await require(`${process.env.ACTION_FOLDER}/ci/github/comment.js`)({ github, context, core })

    - name: Give the verdict
      if: inputs.check == 'true'
      shell: bash
      env:
        EXIT_CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$EXIT_CODE"
