#!/usr/bin/env bash
# The first step of action.yml: build.sh DIR builds what the static archive of a release holds.
set -euo pipefail
cd "$(dirname "$0")/.."

# An action comes without its history, so only the tag that it was asked for by can give the version.
stamp=
if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+[-.[:alnum:]]*$ ]]; then
  stamp="-X github.com/warpvet/warpvet/internal/cli.release=$ACTION_REF"
fi
CGO_ENABLED=0 go build -trimpath -tags static -ldflags "-s -w $stamp" -o "$1/" ./cmd/warpvet
