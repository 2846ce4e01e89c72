#!/usr/bin/env bash
# Runs the Windows build under wine: the main job beside a Linux primary, and then package tests and stories.
# Everything runs in a network namespace that has only loopback, and in a scratch wine prefix.
#
# usage: test-windows.sh TOOLS CLAUDE.EXE    where TOOLS is the folder that windows-tools.sh has made
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${WINE_TOOLS:-}" ]; then
	go mod download
	WINE_TOOLS=$(realpath "$1") exec unshare --net $([ "$(id -u)" = 0 ] || echo --map-root-user) scripts/test-windows.sh "$@"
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

HUBSYNC_TEST_WINE=$PWD/scripts/wine.sh WINEPREFIX=$work/prefix go test -count=1 ./hooks/clienttest -run Windows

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
windows_test ./archive/portabletest ./internal/base/files
