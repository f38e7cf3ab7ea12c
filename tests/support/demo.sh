#!/bin/sh
# Records a forking program and converts the recording. Run it through `make demo`.
set -eu

folder=$1
mkdir -p "$folder"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show clang-22 -O2 -g -fdebug-info-for-profiling -o "$folder/family" testdata/family/family.c
# The tracer stands in for `perf record -b`, which needs branch-record hardware.
show "$HWPGO_TRACER" -o "$folder/perf.data" -- "$folder/family" fork
show "$HWPGO" convert --binary "$folder/family" --format text -o "$folder/family.prof" \
	"$folder/perf.data"
show head -n 12 "$folder/family.prof"
