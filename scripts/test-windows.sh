#!/usr/bin/env bash
# Runs the Windows build under wine: the main job beside a Linux primary, and then package tests and stories.
# Everything runs in a network namespace that has only loopback, and in a scratch wine prefix.
#
# usage: test-windows.sh TOOLS CLAUDE.EXE    where TOOLS is the folder that windows-tools.sh has made
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${WINE_TOOLS:-}" ]; then
	go mod download
	as_root=()
	[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
	WINE_TOOLS=$(realpath "$1") exec unshare --net "${as_root[@]}" scripts/test-windows.sh "$@"
fi
ip link set lo up

work=$(mktemp -d)
bin=$work/prefix/drive_c/bin
mkdir -p "$work/home" "$bin"
# Wine gets a scratch home and none of the caller's environment.
wine=(env -i HOME="$work/home" WINE_TOOLS="$WINE_TOOLS" WINEPREFIX="$work/prefix" HUBSYNC_TEST_BINARY='C:\bin\hubsync.exe'
	"$PWD/scripts/wine.sh")
trap '"${wine[@]}" wineserver64 --kill || true; "${wine[@]}" wineserver64 --wait; rm -rf "$work"' EXIT

# Started by the first test, wine's services would keep that test's output open.
"${wine[@]}" wineserver64 --persistent >/dev/null 2>&1
"${wine[@]}" wine64 wineboot >/dev/null 2>&1
# As on Windows, only its user can read this folder.
chmod 700 "$work/prefix/drive_c/users/tester/AppData/Local/Temp"

GOOS=windows GOARCH=amd64 go build -ldflags '-s -w' -o "$bin/" ./cmd/hubsync ./internal/dev/standin
for name in sh bash ssh; do
	ln "$bin/standin.exe" "$bin/$name.exe"
done
cp "$WINE_TOOLS"/bin/*.exe "$bin/"
ln -s "$(realpath "$2")" "$bin/claude.exe"

# The main job mostly waits, so the other tests run beside it.
HUBSYNC_TEST_WINE=$PWD/scripts/wine.sh WINEPREFIX=$work/prefix go test -count=1 -timeout 20m ./hooks/clienttest -run Windows &
main_job=$!

# Wine complains of missing fonts at every start.
cat >"$work/launch" <<'SH'
output=$(mktemp)
"$@" >"$output" 2>&1
status=$?
grep -v -e '[Ff]ree[Tt]ype' -e '^or equal to 2' "$output"
rm "$output"
exit $status
SH
windows_test() {
	GOOS=windows GOARCH=amd64 go test -count=1 -vet=off -ldflags '-s -w' -exec "sh $work/launch $(printf "'%s' " "${wine[@]}") wine64" "$@"
}
# A package or a story is added here once it has passed under wine.
packages=(
	./archive/{portabletest,internal/source,internal/store} ./cmd/hubsync/internal/schedule ./hooks
	./internal/base/{files,git,redact,text} ./internal/hub{,/records,/state,/workqueue} ./internal/lesson
	./internal/session/{index,retention,toolcall,transcript}
)
stories=(
	wrong_usage completes_commands_and_items the_hook_always_exits_0 a_rule_refuses_a_command find_and_read
	forget_in_a_checked_out_hub a_lost_version_can_be_restored records_travel_between_machines
	three_files_merge_outside_a_hub items_are_filed_from_a_feature_branch
)
status=0
# The skipped test unpacks its samples with tar.
windows_test "${packages[@]}" -skip TestFewLessonsOfRealPeopleAreContradicted || status=1
windows_test ./cmd/hubsync -run "TestStories//^($(IFS='|' && echo "${stories[*]}"))$" || status=1
wait "$main_job" || status=1
exit "$status"
