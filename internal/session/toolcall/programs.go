package toolcall

import (
	"maps"
	"slices"
	"strings"

	"hubsync/internal/base/text"
)

type set map[string]bool

// setOf returns the set of some words, which are separated by white space, and of all that is in other sets.
func setOf(words string, others ...set) set {
	all := set{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

// What is known of programs by their names.
var (
	scaffolding = setOf(`cd pushd popd chdir set-location push-location echo printf true false sleep set
		exit read write-host write-output out-null`)
	viewers = setOf(`ls dir cat head tail less nl wc grep egrep rg ag find fd tree stat file du df
		pwd which where type test [ diff cmp sort uniq cut tr awk sed jq yq xxd od
		hexdump ps lsof whoami uname date basename dirname realpath get-content
		get-childitem get-command get-item get-location test-path select-string
		select-object where-object findstr command`)
	fileChangers = setOf(`rm rmdir mv cp ln mkdir touch tee chmod chown dd kill pkill killall del rd xargs`)
	interpreters = setOf(`bash sh zsh python py node ruby perl php pwsh powershell tsx ts-node Rscript`)

	testRunners = setOf(`pytest py.test unittest tox nox jest vitest mocha bats rspec phpunit ctest
		gotestsum Invoke-Pester`)
	// readingLinters have no flag that makes them change a file.
	readingLinters = setOf(`flake8 pylint mypy pyright shellcheck yamllint hadolint staticcheck lint-imports`)
	linters        = setOf(`ruff eslint tsc stylelint markdownlint golangci-lint rubocop pre-commit biome`, readingLinters)
	formatters     = setOf(`black isort prettier gofmt goimports gofumpt rustfmt clang-format shfmt`)

	// The first argument of these is a subcommand or a task, and so no private word.
	taskRunners = setOf(`make gmake just task rake gradle gradlew mvn mvnw mix invoke nox`)
	buildTools  = setOf(`go cargo npm pnpm yarn bun dotnet mise turbo nx swift flutter composer
		playwright`, taskRunners)
	toolboxes = setOf(`git gh glab rustup deno uv poetry pip pip3 pipenv pdm hatch conda docker
		docker-compose podman kubectl helm terraform tofu pulumi aws az gcloud brew apt
		apt-get bundle gem rails dart prisma alembic manage.py artisan ruff biome
		golangci-lint pre-commit systemctl winget choco bazel zig stack cabal nvm fnm
		direnv`, buildTools)

	packageManagers = setOf(`npm pnpm yarn bun`)

	// On Windows, these are started through a script of the same name, such as npm.cmd.
	windowsWrapped = setOf(`npm npx pnpm pnpx yarn tsc eslint prettier jest vitest turbo nx gradle gradlew
		mvn mvnw composer bundle gem rake flutter dart conda az gcloud`)

	// longFlagPrograms spell whole words with one dash, as in `go test -race`.
	longFlagPrograms = setOf(`go gofmt goimports find java javac terraform tofu openssl ffmpeg xcodebuild
		swift pwsh powershell`)

	otherPrograms = setOf(`npx pnpx bunx uvx pipx corepack sudo env source timeout gtimeout nohup watch
		curl wget ssh scp rsync tar zip unzip gzip xz zstd bc nc ip ss netstat ping dig
		open xdg-open pbcopy cc gcc g++ clang ld cmake ninja meson autoconf pkg-config
		protoc buf rustc kotlinc vite next nuxt webpack rollup esbuild astro ng expo
		wrangler vercel husky lint-staged lefthook nodemon concurrently cross-env rimraf
		cypress stringer mockgen sqlc air psql pg_dump mysql mysqldump sqlite3 redis-cli
		mongosh gpg envsubst readlink flock sha256sum shasum md5sum base64 seq pandoc
		convert dot uvicorn gunicorn flask coverage sphinx-build mkdocs`)
)

// isUsualProgram reports whether a name is that of a widely used program, and so certainly no piece of a secret.
func isUsualProgram(name string) bool {
	return IsInterpreter(name) || slices.ContainsFunc([]set{
		scaffolding, viewers, fileChangers, testRunners, linters, formatters, toolboxes, longFlagPrograms, otherPrograms,
	}, func(programs set) bool { return programs[strings.ToLower(name)] })
}

// IsSystemTool reports whether a program comes with the system, and so takes other flags on another one.
func IsSystemTool(program string) bool {
	return IsLookup(program) || fileChangers[program] || scaffolding[program] ||
		text.OneOf(program, "tar", "base64", "readlink", "timeout", "nc", "ping", "netstat", "seq", "mktemp", "script")
}

// IsSharedTool reports whether a widely used program takes the same words in every project.
func IsSharedTool(program string) bool {
	return IsSystemTool(program) || text.OneOf(program, "git", "gh", "glab", "docker", "podman", "kubectl", "curl", "brew")
}

// IsInterpreter reports whether a program runs scripts, as python3 does.
func IsInterpreter(name string) bool {
	return interpreters[strings.TrimRight(name, "0123456789.")]
}

// programOf returns the program that a word starts, or "" if the word is no plain name.
func programOf(word string) string {
	name := strings.TrimSuffix(word[strings.LastIndexAny(word, `/\`)+1:], ".exe")
	for _, extension := range []string{".cmd", ".bat", ".ps1"} {
		if stem, found := strings.CutSuffix(name, extension); found && windowsWrapped[stem] {
			return stem
		}
	}
	switch {
	case name == ".":
		return "source"
	case name == "[":
		return name
	case !IsName(name) || name[0] == '-' || looksGenerated(name):
		return ""
	}
	return name
}

// looksGenerated reports whether a word mixes capitals, small letters and digits as only passwords and tokens do.
func looksGenerated(word string) bool {
	return !strings.Contains(word, ".") && strings.ContainsAny(word, "0123456789") &&
		word != strings.ToLower(word) && word != strings.ToUpper(word)
}

// flagOf returns a flag without the value that may be attached to it, or "" if it is no plain name.
// After one dash, nothing tells a value from more letters: -pSECRET, -la and -race look alike. So only
// the first letter is kept, unless the program is known to read them otherwise.
func flagOf(program, word string) string {
	flag := word[:strings.IndexAny(word+"=", "=:")]
	letters := flag[1:]
	onlyLetters := !strings.ContainsFunc(letters, func(r rune) bool { return r > 'z' || !isLetter(byte(r)) && r != '-' })
	isCmdlet := strings.Contains(program, "-") && IsLookup(program)
	switch {
	case len(flag) <= 2, flag[1] == '-':
	case onlyLetters && longFlagPrograms[program] && letters[1:] == strings.ToLower(letters[1:]) &&
		letters[0] != 'D', onlyLetters && isCmdlet:
	case onlyLetters && len(letters) <= 4 && (viewers[program] || fileChangers[program]):
		// What follows -e is a pattern.
		if at := strings.IndexByte(flag, 'e'); at > 0 && text.OneOf(program, "grep", "egrep", "rg", "ag", "sed") {
			flag = flag[:at+1]
		}
	default:
		flag = flag[:2]
	}
	if !IsName(flag) {
		return ""
	}
	return flag
}
