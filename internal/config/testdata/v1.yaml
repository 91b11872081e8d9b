version: 1
command: [node, a.js]
env: {MODE: shared, PORT: 8080}
setup: make seed
calls: [{tool: t, arguments: {q: x}}]
replies: [{host: a.test, method: GET, path: /v1/**, status: 201, headers: {X-A: b}, body: {ok: true}}]
severities: {request-forgery: low}
ignore:
  - {rule: tool-poisoning, tool: t, argument: a, path: src, definition: 012345678901, reason: why, expires: 2031-01-31}
servers:
  - path: a
    env: {MODE: own}
    skip: [reboot]
