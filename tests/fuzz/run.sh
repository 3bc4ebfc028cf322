#!/bin/sh
# Fuzzes one target after another, each for so many seconds of CPU time.
# Usage: run.sh [SECONDS [TARGET…]]. By default: 600 seconds, and every target.
# `containers` and `listings` need the variables of `cargo xtask env`. Corpora, logs and findings
# are kept in target/.
set -eu
cd "$(dirname "$0")"
seconds=${1:-600}
[ $# -gt 1 ] && shift || set -- lexer mask port containers listings
fixtures=$PWD/../fixtures

built_seeds() {
  [ ! -d target/seeds ] || return 0
  for vendor in nvidia amd; do
    mkdir -p target/new-seeds/$vendor
    (cd target/new-seeds/$vendor && "$fixtures/artifact/build.sh" $vendor)
  done
  mv target/new-seeds target/seeds
}

# The manual has an example for each rule, and the rules' source has the words that they look for.
source_seeds() {
  mkdir -p target/examples
  awk '/^```/ { file = /cpp/ ? "target/examples/" NR : ""; next } file { print > file }' \
    ../../docs/rules.md
  grep -rohE '"[][A-Za-z0-9_#<>:=&|(){}./+%-]{2,48}"' ../../server/src/rules ../../server/src/syntax |
    sort -u > target/words
}

# libFuzzer's own limit is one of the clock, which says little on a busy machine.
fuzz() {
  mkdir -p "target/$name"
  "target/$host/release/$name" -timeout=60 -malloc_limit_mb=256 -print_final_stats=1 \
    -artifact_prefix="target/$name-" "target/$name" "$@" 2> "target/$name.log" &
  fuzzer=$!
  trap 'kill $fuzzer; exit 130' INT TERM
  while ticks=$(awk '$3 != "Z" { print $14 + $15 }' /proc/$fuzzer/stat 2> /dev/null) && [ "$ticks" ]; do
    [ "$ticks" -lt $((seconds * $(getconf CLK_TCK))) ] || kill -USR1 $fuzzer 2> /dev/null || true
    sleep 1
  done
  wait $fuzzer || failed=1
  echo "$name:"
  tail -n 8 "target/$name.log"
}

# The product is fuzzed with the versions of the libraries that it has.
cp ../../Cargo.lock .
# These are the flags of `cargo fuzz --sanitizer none`, and they work on a stable toolchain.
host=$(rustc --print host-tuple)
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=4 $coverage-inline-8bit-counters \
  $coverage-pc-table $coverage-trace-compares" cargo build --release --target "$host"

for name; do
  case $name in
    lexer | mask | port)
      source_seeds
      fuzz -max_len=2048 -dict=target/words target/examples ../cases "$fixtures/check"
      ;;
    containers)
      built_seeds
      fuzz -max_len=32768 target/seeds "$fixtures/artifact" "$fixtures/listing"
      ;;
    listings)
      built_seeds
      mkdir -p target/listings
      cp target/seeds/*/*.ptx target/seeds/*/*.s target/seeds/*/*.txt target/seeds/*/*.log target/listings/
      fuzz -max_len=8192 "$fixtures/artifact" "$fixtures/listing"
      ;;
    *)
      echo "there is no target $name" >&2
      exit 2
      ;;
  esac
done
exit "${failed:-0}"
