# The parsers need cgo, so each system builds only its own archive. The release
# workflow runs this on every system and joins the checksums.
version: 2
project_name: mcpscan

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64_v1]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-amd64" }}'
    main: ./cmd/mcpscan
    env: [CGO_ENABLED=1]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/mcpscan/mcpscan.version=v{{ .Version }}
      - -X github.com/mcpscan/mcpscan.repository={{ envOrDefault "GITHUB_REPOSITORY" "" }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64_v8.0]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-arm64" }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64_v1]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-amd64" }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64_v8.0]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-arm64" }}'
  - <<: *build
    id: windows-amd64
    targets: [windows_amd64_v1]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "windows-amd64" }}'

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*, schemas/*.json, container/seccomp.json]

checksum:
  name_template: "{{ .Runtime.Goos }}_{{ .Runtime.Goarch }}.sha256"

changelog:
  disable: true

release:
  disable: true
