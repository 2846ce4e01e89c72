#!/bin/sh
# Says which tests this machine lacks the tools for, since `go test` skips them without a word.
skipped() { echo "Skipped: $1. $2"; }

[ -n "$HUBSYNC_TEST_GIT_DIR" ] ||
	skipped 'reftable and git-lfs' 'Set HUBSYNC_TEST_GIT_DIR to a folder with git 2.45 or later and git-lfs.'
[ -d ../shared/samples ] ||
	skipped 'real sessions and captured payloads' 'They are read from ../shared/samples, which is not part of the repository.'
command -v "${HUBSYNC_TEST_DUCKDB:-duckdb}" >/dev/null ||
	skipped 'the export to Parquet' 'Install DuckDB, or name it in HUBSYNC_TEST_DUCKDB.'
command -v chromium >/dev/null ||
	skipped 'the pages in a browser' 'Install chromium.'
[ -x /usr/sbin/sshd ] || command -v sshd >/dev/null ||
	skipped 'real OpenSSH' 'Install openssh-server.'
