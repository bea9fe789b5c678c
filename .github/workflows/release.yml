name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag names the crate's version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml

  binary:
    needs: ci
    strategy:
      matrix:
        include:
          # A binary may need any glibc up to the one that it was built with. Built on Debian 12, this one needs 2.34.
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm", platform: linux, cpu: x64, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm", platform: linux, cpu: arm64, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, platform: darwin, cpu: x64, target: x86_64-apple-darwin }
          - { runner: macos-15, platform: darwin, cpu: arm64, target: aarch64-apple-darwin }
          - { runner: windows-2025, platform: win32, cpu: x64, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      BINARY: caldav-mcp${{ matrix.suffix }}
      NAME: caldav-mcp-${{ github.ref_name }}-${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      CPU: ${{ matrix.cpu }}
      # So that Windows users need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Install what a runner has and the container lacks
        if: matrix.container
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends pipx
          echo PIPX_BIN_DIR=/usr/local/bin >>"$GITHUB_ENV"
      - run: rustup default 1.95
      - run: cargo build --release --locked
      - name: Try the binary, then pack it
        run: |
          mkdir dist "$NAME"
          cp "target/release/$BINARY" LICENSE README.md "$NAME"
          "$NAME/$BINARY" --demo call list_events
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          packaging/mcpb/build "$NAME/$BINARY" "$PLATFORM" "dist/$NAME.mcpb"
          packaging/npm/build "$NAME/$BINARY" "$PLATFORM-$CPU" "$GITHUB_REPOSITORY_OWNER" dist
      - name: Keep one copy of the npm launcher
        if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm dist/*-caldav-mcp-[0-9]*.tgz
      - name: Build the wheel
        run: |
          pipx install 'maturin==1.*'
          # The MCP Registry takes this line as proof of ownership.
          echo "<!-- mcp-name: io.github.$GITHUB_REPOSITORY_OWNER/caldav-mcp -->" >>README.md
          packaging/pypi/build dist --release
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: dist

  # The image is always attached to the release as an OCI archive. It is also pushed if the repository variable
  # IMAGE_REGISTRY names a registry that accepts the workflow's token, as GitHub's own does.
  image:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - if: vars.IMAGE_REGISTRY != ''
        uses: docker/login-action@v3
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: metadata
        uses: docker/metadata-action@v5
        with:
          images: ${{ vars.IMAGE_REGISTRY && format('{0}/', vars.IMAGE_REGISTRY) }}${{ github.repository }}
          tags: type=semver,pattern={{version}}
      - uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          tags: ${{ steps.metadata.outputs.tags }}
          labels: ${{ steps.metadata.outputs.labels }}
          sbom: true
          provenance: mode=max
          outputs: |
            type=oci,dest=${{ runner.temp }}/caldav-mcp-${{ github.ref_name }}.oci.tar
            type=image,push=${{ vars.IMAGE_REGISTRY != '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: release-image
          path: ${{ runner.temp }}/*.oci.tar

  publish:
    needs: [binary, image]
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: release-*
          merge-multiple: true
          path: dist
      - uses: anchore/sbom-action@v0
        with:
          file: Cargo.lock
          format: spdx-json
          output-file: dist/caldav-mcp-${{ github.ref_name }}.spdx.json
          upload-artifact: false
          upload-release-assets: false
      # The wheels, the npm packages and this entry are only attached. Publishing them is done by hand.
      - run: sed "s/OWNER/$GITHUB_REPOSITORY_OWNER/; s/SCOPE/${GITHUB_REPOSITORY_OWNER,,}/" packaging/server.json >dist/server.json
      - run: sha256sum -- *caldav* server.json >SHA256SUMS
        working-directory: dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
