# Fails when a dependency has a licence that deny.toml does not allow, or a known vulnerability.
name: Dependencies

on:
  push:
    branches: [main]
  pull_request:
    paths: [Cargo.lock, deny.toml]
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  licences-and-advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run licences advisories
