# mcpscan with the programs that servers need: Node, Python with uv, Go and git.
# Build it from the top of the repository:
#
#   docker build -f container/Dockerfile --build-arg VERSION=VERSION -t IMAGE .
#
# VERSION is what `mcpscan --version` says on the machine that will use the image.

FROM docker.io/library/golang:1.26-bookworm AS build
ARG VERSION=devel
ARG REPOSITORY=
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN module=$(go list -m) && go build -trimpath -buildvcs=false -o /mcpscan \
    -ldflags "-s -w -X $module.version=$VERSION -X $module.repository=$REPOSITORY" ./cmd/mcpscan

FROM docker.io/library/node:24-bookworm-slim AS node

FROM docker.io/library/python:3.13-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends git libstdc++6 \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
COPY --from=build /usr/local/go /usr/local/go
COPY --from=build /mcpscan /usr/local/bin/
RUN cd /usr/local/bin \
    && ln -s ../lib/node_modules/npm/bin/npm-cli.js npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js npx \
    && ln -s ../lib/node_modules/corepack/dist/corepack.js corepack \
    && ln -s ../go/bin/go go
# There is no entry point, so that a CI job can run its own script in the image.
CMD ["mcpscan", "--help"]
