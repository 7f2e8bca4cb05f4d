# Copy to .github/workflows/memory.yml. It expects memcontract as a submodule at tools/memcontract;
# `uses: OWNER/memcontract@REF` names a hosted copy instead.
name: Memory
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

jobs:
  memcontract:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: sudo apt-get update && sudo apt-get install -y gcc-arm-none-eabi
      # Before configuring, since memcontract_enforce() needs the program. Installing its .deb is quicker.
      - run: tools/memcontract/dev build && echo "$PWD/tools/memcontract/build/bin" >>"$GITHUB_PATH"
      # The check comes next, with its reports. Build too if the contract has `elf` or `workloads`.
      - run: cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DMEMCONTRACT_CHECK=OFF
      - uses: ./tools/memcontract
        id: memory
      - uses: actions/upload-artifact@v4
        if: always() && steps.memory.outputs.reports
        with:
          name: memory-report
          path: ${{ steps.memory.outputs.reports }}/report.html
