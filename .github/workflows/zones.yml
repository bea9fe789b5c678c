# Fails when IANA has published a newer release of the zone database than the one that is built in.
name: Zones

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest-release:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run zones
        env:
          # Without a version, pip takes the newest.
          CALDAV_MCP_TZDATA: tzdata
