#!/bin/sh
# Builds the interpreter for this processor, and prints the folder to name in LD_LIBRARY_PATH.
set -eu
cd "$(dirname "$0")/../.."
"${CARGO:-cargo}" rustc --quiet --package interpreter -- -C target-cpu=native
folder=$(realpath "${CARGO_TARGET_DIR:-target}")/debug/interpreter
mkdir -p "$folder"
for major in 5 7; do
    ln -sf ../libinterpreter.so "$folder/libamdhip64.so.$major"
done
echo "$folder"
