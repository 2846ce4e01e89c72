#!/usr/bin/env bash
# Builds the release archives, the Debian packages and their checksums in dist/.
# Usage: dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift

# A Debian version starts with a digit, which an untagged commit's hash may not.
case $version in
v[0-9]*) debian_version=${version#v} ;;
*) debian_version=0~$(git rev-list --count HEAD).$version ;;
esac
debian_version=${debian_version//-/+}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
go build -o "$stage/native" ./cmd/hubsync

package_for_debian() {
	local binary=$1 arch=$2 root=$stage/deb-$2
	install -D -m 755 "$binary" "$root/usr/bin/hubsync"
	install -D -m 644 -t "$root/usr/share/doc/hubsync" README.md
	install -D -m 644 -t "$root/usr/share/doc/hubsync/docs" docs/*
	for target in bash:bash-completion/completions/hubsync zsh:zsh/vendor-completions/_hubsync fish:fish/vendor_completions.d/hubsync.fish; do
		"$stage/native" completion "${target%%:*}" | install -D -m 644 /dev/stdin "$root/usr/share/${target#*:}"
	done
	install -D -m 644 /dev/stdin "$root/DEBIAN/control" <<-CONTROL
		Package: hubsync
		Version: $debian_version
		Architecture: $arch
		Maintainer: $(git log -1 --format='%an <%ae>')
		Depends: git
		Suggests: cron, openssh-client, openssh-server
		Section: vcs
		Priority: optional
		Description: carry on with your coding agents at any of your machines
		 hubsync puts your coding agents' sessions, your unfinished work, your set-up and
		 the lessons of past mistakes on every machine that you use.
	CONTROL
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/hubsync_${debian_version}_$arch.deb" >/dev/null
}

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=hubsync_${version}_${os}_$arch binary=hubsync format=tar.gz
	if [ "$os" = windows ]; then
		binary=hubsync.exe format=zip
	fi
	GOOS=$os GOARCH=$arch go build -ldflags "-s -w -X main.version=$version" -o "$stage/$name/$binary" ./cmd/hubsync
	git archive --prefix="$name/" --add-file="$stage/$name/$binary" --output="dist/$name.$format" HEAD README.md docs
	if [ "$os" = linux ] && command -v dpkg-deb >/dev/null; then
		package_for_debian "$stage/$name/$binary" "$arch"
	elif [ "$os" = linux ]; then
		echo "skipped the .deb for $arch: dpkg-deb is not installed" >&2
	fi
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum hubsync_*; else shasum -a 256 hubsync_*; fi | tee SHA256SUMS
