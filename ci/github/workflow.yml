# Copy to .github/workflows/memory.yml. It expects memcontract as a submodule at tools/memcontract;
# `uses: OWNER/memcontract@REF` names a hosted copy instead, and then needs no `releases`.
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
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: sudo apt-get update && sudo apt-get install -y gcc-arm-none-eabi
      # Before configuring, since memcontract_enforce() uses the program.
      - uses: ./tools/memcontract
        with:
          check: false
          version: 0.2.0
          releases: https://github.com/OWNER/memcontract/releases/download
      # The check comes next, with its reports.
      - run: cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DMEMCONTRACT_CHECK=OFF && cmake --build build
      - uses: ./tools/memcontract
        id: memory
      - uses: actions/upload-artifact@v6
        if: always() && steps.memory.outputs.reports
        with:
          name: memory-report
          path: ${{ steps.memory.outputs.reports }}/report.html
