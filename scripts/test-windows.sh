#!/usr/bin/env bash
# Runs `go test` with the given arguments as Windows binaries under wine.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in wine wineserver x86_64-w64-mingw32-gcc; do
	if ! command -v "$program" >/dev/null; then
		echo "$program is missing: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32" >&2
		exit 1
	fi
done

work=$PWD/.tools/wine
mkdir -p "$work/home"
# Wine gets a scratch home and none of the caller's environment.
isolated=(env -i PATH=/usr/bin:/bin HOME="$work/home" WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=)
trap '"${isolated[@]}" wineserver --kill || true; "${isolated[@]}" wineserver --wait' EXIT

# Started by the first test, wine's services would keep that test's output open.
mkdir -p "$work/prefix"
"${isolated[@]}" wineserver --persistent >/dev/null 2>&1
"${isolated[@]}" wine wineboot >/dev/null 2>&1

# Go's runtime needs ProcessPrng from bcryptprimitives.dll, which wine 8 lacks.
dll=$work/prefix/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -f "$dll" ]; then
	x86_64-w64-mingw32-gcc -shared -o "$dll" -xc - -ladvapi32 <<-'C'
		#include <windows.h>
		BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);
		__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) { return SystemFunction036(buffer, length); }
	C
fi

# os.RemoveAll, and so t.TempDir, deletes in a way that wine 8 has not implemented.
# Go has an older way for file systems like FAT; an overlay switches it on.
printf 'package windows\n\nfunc init() { TestDeleteatFallback = true }\n' >"$work/fallback.go.txt"
printf '{"Replace": {"%s": "%s"}}\n' "$(go env GOROOT)/src/internal/syscall/windows/wine_windows.go" "$work/fallback.go.txt" >"$work/overlay.json"

# Now and then wine exits without having started the program. A test binary always prints something, so silence tells the two apart.
cat >"$work/launch" <<'SH'
for attempt in 1 2 3; do
	output=$(wine "$@" 2>&1)
	status=$?
	[ -n "$output" ] && break
	echo "wine did not start $1 (attempt $attempt)"
done
printf '%s\n' "$output"
exit $status
SH

GOOS=windows GOARCH=amd64 go test -overlay "$work/overlay.json" -vet=off -exec "$(printf "'%s' " "${isolated[@]}" sh "$work/launch")" "$@"
