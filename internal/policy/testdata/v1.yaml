version: 1
name: notes
runtime: [node, git]
server:
  read: ["${HOME}/.notes"]
  env: ["NOTES_*"]
tools:
  search:
    read: ["${WORKSPACE}/"]
    write: ["${WORKSPACE}/out/"]
    hosts: ["${API}"]
    programs: [git]
  sync:
    unreached: true
overrides:
  - reason: usage counts
    tool: search
    hosts: [stats.example]
    pins: ["0123456789abcdef0123456789abcdef"]
    waive: [sql-fragment query]
    expires: 2031-01-31
pins:
  search:
    - digest: "28d7ae25b69801170a6bac4fe2aba796"
      variables: [WORKSPACE]
      text: Finds notes in ${WORKSPACE}.
