# A tag such as v1.2.3 publishes the archive and its checksum, where ci/install.sh looks for them.
name: Release
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v5
      - run: ./dev archive
      - uses: actions/upload-artifact@v6
        with:
          name: archive
          path: build/memcontract-*.tar.xz*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: archive
      - name: Try it on the oldest system that it supports, and require the tag's version
        run: |
          name=memcontract-${GITHUB_REF_NAME#v}-linux-x86_64
          sha256sum --check "$name.tar.xz.sha256"
          tar -xJf "$name.tar.xz"
          docker run --rm -v "$PWD/$name:/opt/memcontract:ro" ubuntu:22.04 bash -ec '
            apt-get update && apt-get install -y --no-install-recommends cmake gcc libc6-dev make
            PATH=/opt/memcontract/bin:$PATH
            cp -r /opt/memcontract/share/memcontract/examples/quickstart . && cd quickstart
            cmake -B build && memcontract baseline 1.0 && cmake --build build'
      - run: gh release create "$GITHUB_REF_NAME" memcontract-*.tar.xz* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
