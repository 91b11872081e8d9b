# Drafts a release from a tag, and publishes its image. Each system builds its own archive, because of cgo.
name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        runner: [macos-15-intel, macos-latest, windows-latest]
        # Linux builds in an older Debian, since a binary needs the C library that it was built with.
        include:
          - {runner: ubuntu-24.04, container: "golang:1.26-bookworm"}
          - {runner: ubuntu-24.04-arm, container: "golang:1.26-bookworm"}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
          cache: false
      - if: matrix.container
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: go run github.com/goreleaser/goreleaser/v2@v2.11.2 release --clean
        env:
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
      - name: Check the binary
        run: |
          mcpscan=$(find dist -type f \( -name mcpscan -o -name mcpscan.exe \))
          test "$("$mcpscan" --version)" = "mcpscan version $GITHUB_REF_NAME"
          "$mcpscan" scan examples/toolbox --engine wasi --fail-on never --require-run
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*.sha256

  image:
    needs: build
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME-$ARCH
          echo "IMAGE=$image" >>"$GITHUB_ENV"
          docker build -f container/Dockerfile -t "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --build-arg "VERSION=$GITHUB_REF_NAME" --build-arg "REPOSITORY=$GITHUB_REPOSITORY" .
      - name: Scan the example in it
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          docker run --rm --security-opt seccomp=container/seccomp.json --security-opt apparmor=unconfined \
            --volume "$PWD/examples/toolbox:/toolbox:ro" --workdir /toolbox "$IMAGE" \
            sh -ec 'npm --version; uv --version; go mod download; mcpscan scan --engine seccomp --fail-on never'
      - name: Push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE"

  draft:
    needs: image
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Join the checksums
        run: |
          sort -k 2 ./*.sha256 >checksums.txt
          sha256sum --check --strict checksums.txt
      # The Action takes a release's binary only with this signature.
      - uses: actions/attest-build-provenance@4d101475d8b20a2381f78447822ac1eab6504dd8 # v4.2.2
        if: ${{ !github.event.repository.private }}
        with:
          subject-checksums: checksums.txt
      - name: Join the images
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes mcpscan_* checksums.txt
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
