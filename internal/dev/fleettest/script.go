package fleettest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// WriteScript writes a shell script that can be started like any program.
func WriteScript(t Failer, path, body string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// Another process writes it, since a fork here could hold it open and make it "busy" for whoever runs it.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, path)
	write.Stdin = strings.NewReader("#!/bin/sh\n" + body + "\n")
	must(t, write.Run())
	if _, err := os.Stat(path + ".exe"); runtime.GOOS == "windows" && err != nil {
		// Windows starts no script. Under another name, internal/dev/standin runs the script of that name.
		standIn, err := exec.LookPath("standin")
		must(t, err)
		// A link could not be deleted while any other name of the program is running.
		program, err := os.ReadFile(standIn)
		must(t, err)
		must(t, os.WriteFile(path+".exe", program, 0o755))
	}
}
