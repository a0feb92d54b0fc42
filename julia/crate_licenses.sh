#!/usr/bin/env bash
# Copies the licences of the crates that are linked into the library to FOLDER/CRATE.
#
#     crate_licenses.sh FOLDER
set -euo pipefail
shopt -s nullglob
folder=$1
cd "$(dirname "$0")/.."

${CARGO:-cargo} tree --locked --edges normal,no-proc-macro --prefix none | sort -u | while read -r crate version _; do
  for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${version#v}"/LICEN[CS]E*; do
    install -D -m 644 "$file" "$folder/$crate/$(basename "$file")"
  done
done
