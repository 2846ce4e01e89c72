#!/usr/bin/env bash
# Puts wine 10 and a git.exe into a folder, both from Debian 13's packages. Debian 12's wine cannot run the
# search index, and no Debian package has git for Windows, so that is built from source.
#
# usage: windows-tools.sh FOLDER
# It needs gcc-mingw-w64-x86-64-win32 and libz-mingw-w64-dev, and installs nothing on this machine.
set -euo pipefail

tools=$(realpath -m "$1")
work=$tools.partial
rm -rf "$work"
mkdir -p "$work"/{apt/lists/partial,apt/empty,tools/bin}
cd "$work/apt"

# A list of sources of its own keeps the machine's packages as they are.
# shellcheck disable=SC2016 # apt expands this
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
echo "deb $mirror trixie main" >sources.list
echo "deb-src $mirror trixie main" >>sources.list
trixie() {
	apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/empty" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}
trixie update

trixie download wine64 libwine libc6 libc-bin libgcc-s1 libunwind8 liblzma5 libz-mingw-w64
for package in ./*.deb; do
	dpkg --extract "$package" ../tools/wine
done
# The package's install script would do this: wine loads only a zlib1.dll that is marked as one of its own.
zlib=../tools/wine/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
cp ../tools/wine/usr/x86_64-w64-mingw32/lib/zlib1.dll "$zlib"
printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none

trixie source --download-only git
mkdir git
tar --extract --file git_*.orig.tar.xz --directory git --strip-components 1
# Looking for an MSYS terminal needs headers that the cross compiler lacks.
sed -i 's/ -DDETECT_MSYS_TTY//' git/config.mak.uname
cross=x86_64-w64-mingw32
make --silent --jobs "$(nproc)" --directory git git.exe \
	uname_S=MINGW MSYSTEM=MINGW64 CC=$cross-gcc AR=$cross-ar RC="$cross-windres -O coff" CFLAGS=-O0 LDFLAGS=-static \
	NO_CURL=1 NO_OPENSSL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE= USE_NED_ALLOCATOR= HAVE_LIBCHARSET_H=
for name in git git-upload-pack git-receive-pack; do
	cp git/git.exe "../tools/bin/$name.exe"
done

mv "$work/tools" "$tools"
rm -rf "$work"
