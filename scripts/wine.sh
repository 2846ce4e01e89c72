#!/bin/sh
# Starts a program of the wine that windows-tools.sh has built, such as wine64 or wineserver64.
# That wine needs a newer C library, so it gets its own /usr, in a mount namespace that nothing else sees.
#
# usage: WINE_TOOLS=FOLDER WINEPREFIX=FOLDER wine.sh PROGRAM [ARG]...
# TMPDIR crashes this wine.
unset TMPDIR
export LANG=C.UTF-8 USER=tester WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe=
export WINESERVER=/usr/lib/wine/wineserver64 WINEPATH="${WINEPATH:-C:\\bin;C:\\hubsync}"
# shellcheck disable=SC2016 # the inner shell expands these
exec /usr/bin/unshare --mount /bin/sh -c '/bin/mount --bind "$0" /usr && exec /usr/lib/wine/"$@"' "$WINE_TOOLS/wine/usr" "$@"
