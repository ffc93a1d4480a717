#!/usr/bin/env bash
# The last step of action.yml: check.sh WARPVET, with the action's inputs in the environment.
set -euo pipefail

arguments=(check --format markdown --fail-on "$INPUT_FAIL_ON")
[ -z "$INPUT_BASELINE" ] || arguments+=(--baseline "$INPUT_BASELINE")
[ -z "$INPUT_SARIF_FILE" ] || arguments+=(--sarif "$INPUT_SARIF_FILE")
while read -r line; do
  line=${line%$'\r'}
  [ -z "$line" ] || arguments+=("$line")
done <<<"$INPUT_FILES"$'\n'"$INPUT_ARGUMENTS"

"$1" "${arguments[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
