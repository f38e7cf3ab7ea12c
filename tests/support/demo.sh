#!/bin/sh
# Records a forking server, rebuilds it with the profile and times it. Run it through `make demo`.
# shellcheck disable=SC2016 # `show` prints each command as written, and then expands it
set -eu

mkdir -p "$1"
ln -sfn "$PWD/testdata/speedups" "$1/src"
cd "$1"

hwpgo() {
	"$HWPGO" "$@"
}

show() {
	printf '\n$ %s\n' "$1"
	eval "$1"
}

# Runs a build on other requests than it was trained on, and prints how long that took.
milliseconds() {
	start=$(date +%s%N)
	"./$1" 2 20 >"$1.out"
	echo $((($(date +%s%N) - start) / 1000000))
}

show "flags='-O2 -gline-tables-only -fdebug-info-for-profiling -funique-internal-linkage-names'"
show 'clang-22 $flags src/server.c src/query.c -o server'
show 'hwpgo record -- ./server 1 200'
show 'hwpgo convert --binary server -o server.prof perf.data'
show 'clang-22 $flags -fprofile-sample-use=server.prof src/server.c src/query.c -o server-pgo'

# The builds take turns, so that a busy machine slows both.
before=0
after=0
for _ in $(seq 10); do
	before=$((before + $(milliseconds server)))
	after=$((after + $(milliseconds server-pgo)))
done
show 'cmp server.out server-pgo.out'
printf '\nWithout the profile: %d ms. With it: %d ms. Speed-up: %+d%%\n' \
	"$before" "$after" $((100 * before / after - 100))
