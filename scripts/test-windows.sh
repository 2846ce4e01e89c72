#!/usr/bin/env bash
# Runs the Windows build under wine: the main job beside a Linux primary, and the package tests and stories.
# Everything runs in a network namespace that has only loopback, and in a scratch wine prefix.
#
# A test that needs Unix itself, or a program that wine lacks, skips and says why.
#
# usage: [QUICK=1] test-windows.sh TOOLS CLAUDE.EXE [ARG]...
# TOOLS is the folder that windows-tools.sh has made. With arguments for `go test`, only the tests that they name run.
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
# Wine gets a scratch home and none of the caller's environment. As on Linux, the tests have no hubsync on their PATH.
wine=(env -i HOME="$work/home" WINE_TOOLS="$WINE_TOOLS" WINEPREFIX="$work/prefix" WINEPATH='C:\bin'
	HUBSYNC_TEST_BINARY='C:\hubsync\hubsync.exe' "$PWD/scripts/wine.sh")
trap '"${wine[@]}" wineserver64 --kill || true; "${wine[@]}" wineserver64 --wait; rm -rf "$work"' EXIT

# Started by the first test, wine's services would keep that test's output open.
# The server creates all files, and wine reads a mode as an access list. With this mask they are private, as in a profile.
(umask 077 && "${wine[@]}" wineserver64 --persistent >/dev/null 2>&1)
"${wine[@]}" wine64 wineboot >/dev/null 2>&1
# Every program would search this table at its start, which doubles the time that git takes.
"${wine[@]}" wine64 reg delete 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\Time Zones' /f >/dev/null 2>&1
# As on Windows, only its user can read this folder.
chmod 700 "$work/prefix/drive_c/users/tester/AppData/Local/Temp"

GOOS=windows GOARCH=amd64 go build -ldflags '-s -w' -o "$work/prefix/drive_c/hubsync/" ./cmd/hubsync
GOOS=windows GOARCH=amd64 go build -ldflags '-s -w' -o "$bin/" ./internal/dev/standin
"${wine[@]}" wine64 standin >/dev/null 2>&1
cp "$WINE_TOOLS"/bin/*.exe "$bin/"
ln -s "$(realpath "$2")" "$bin/claude.exe"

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
	GOOS=windows GOARCH=amd64 go test -count=1 -timeout 2h -vet=off -ldflags '-s -w' -exec "sh $work/launch $(printf "'%s' " "${wine[@]}") wine64" "$@"
}
if [ $# -gt 2 ]; then
	windows_test "${@:3}"
	exit
fi

# The main job mostly waits, so the other tests run beside it.
HUBSYNC_TEST_WINE=$PWD/scripts/wine.sh WINEPREFIX=$work/prefix go test -count=1 -timeout 20m ./hooks/clienttest -run Windows &
main_job=$!

status=0
if [ -z "${QUICK:-}" ]; then
	windows_test ./... || status=1
else
	# Starting a program is slow under wine. This part reaches each area, and starts few programs.
	packages=(
		./archive/{portabletest,internal/...} ./cmd/hubsync/internal/schedule ./gitsync/internal/... ./hooks/{profile,internal/...}
		./internal/base/{files,redact,text} ./internal/hub/{records,state,workqueue} ./internal/lesson
		./internal/session/{toolcall,transcript} ./pipeline/internal/{knowledge,report,rule}
	)
	stories=(
		wrong_usage the_hook_always_exits_0 a_rule_refuses_a_command find_and_read forget_in_a_checked_out_hub
		a_lost_version_can_be_restored records_travel_between_machines three_files_merge_outside_a_hub
	)
	windows_test "${packages[@]}" || status=1
	windows_test ./cmd/hubsync -run "TestStories//^($(IFS='|' && echo "${stories[*]}"))$" || status=1
fi
wait "$main_job" || status=1
exit "$status"
