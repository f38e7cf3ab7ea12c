#!/bin/sh
# Records a forking server, rebuilds it with the profile and times it. Run it through `make demo`.
set -eu

folder=$1
mkdir -p "$folder"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

compile() {
	show clang-22 -O2 -gline-tables-only -fdebug-info-for-profiling \
		-funique-internal-linkage-names testdata/speedups/server.c testdata/speedups/query.c "$@"
}

# Runs a build on other requests than it was trained on, and prints how long that took.
milliseconds() {
	start=$(date +%s%N)
	"$folder/$1" 2 20 >"$folder/$1.out"
	echo $((($(date +%s%N) - start) / 1000000))
}

compile -o "$folder/server"
show "$HWPGO" record -o "$folder/perf.data" -- "$folder/server" 1 200
show "$HWPGO" convert --binary "$folder/server" -o "$folder/server.prof" "$folder/perf.data"
compile -fprofile-sample-use="$folder/server.prof" -o "$folder/server-pgo"

# The builds take turns, so that a busy machine slows both.
before=0
after=0
for _ in $(seq 10); do
	before=$((before + $(milliseconds server)))
	after=$((after + $(milliseconds server-pgo)))
done
show cmp "$folder/server.out" "$folder/server-pgo.out"
printf '\nWithout the profile: %d ms. With it: %d ms. Speed-up: %+d%%\n' \
	"$before" "$after" $((100 * before / after - 100))
