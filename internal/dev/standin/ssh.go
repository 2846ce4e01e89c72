package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// runSSH runs a command or a subsystem on [user@]host. It heeds no -o.
func runSSH(args []string) error {
	flags := pflag.NewFlagSet("ssh", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	home := filepath.Join(os.Getenv("USERPROFILE"), ".ssh")
	port, config := flags.StringP("port", "p", "", ""), flags.StringP("config", "F", filepath.Join(home, "config"), "")
	describe, subsystem := flags.BoolP("describe", "G", false, ""), flags.BoolP("subsystem", "s", false, "")
	flags.StringP("o", "o", "", "")
	for _, ignored := range []string{"v", "T", "C"} {
		flags.BoolP(ignored, ignored, false, "")
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	at := strings.LastIndexByte(flags.Arg(0), '@')
	host := settings{"user": flags.Arg(0)[:max(at, 0)], "port": *port}
	alias := flags.Arg(0)[at+1:]
	if host.read(*config, alias) && *describe {
		fmt.Fprintln(os.Stderr, "debug1: Applying options for", alias)
	}
	for keyword, usual := range (settings{
		"hostname": alias, "port": "22", "user": os.Getenv("USERNAME"),
		"identityfile": "~/.ssh/id_ed25519", "userknownhostsfile": "~/.ssh/known_hosts",
	}) {
		host[keyword] = cmp.Or(host[keyword], usual)
	}
	if *describe {
		for keyword, value := range host {
			fmt.Println(keyword, value)
		}
		return nil
	}
	client, err := host.logIn(home)
	// hubsync recognises these three failures by OpenSSH's words for them.
	if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return fmt.Errorf("%s: Permission denied (publickey)", alias)
	}
	if refused, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(refused.Want) > 0 {
		return errors.New("REMOTE HOST IDENTIFICATION HAS CHANGED")
	} else if ok {
		return fmt.Errorf("%s: Host key verification failed", alias)
	}
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	session.Stderr = os.Stderr
	output, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	// Given os.Stdin itself, Wait would wait for the caller to close it.
	input, err := session.StdinPipe()
	if err != nil {
		return err
	}
	start := session.Start
	if *subsystem {
		start = session.RequestSubsystem
	}
	if err := start(strings.Join(flags.Args()[1:], " ")); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, os.Stdin)
		_ = input.Close()
	}()
	if _, err := io.Copy(os.Stdout, output); err != nil || *subsystem {
		return err
	}
	return session.Wait()
}

// settings are a host's, by lower-case keyword.
type settings map[string]string

// read adds what a config says about the alias, and reports whether a Host line names it.
// It knows only Host lines with one name or *, and plain values.
func (s settings) read(config, alias string) (named bool) {
	content, _ := os.ReadFile(config) // there need be none
	applies := true
	for line := range strings.Lines(string(content)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		keyword, value = strings.ToLower(keyword), strings.Trim(value, `"`)
		if keyword == "host" {
			applies = value == alias || value == "*"
			named = named || value == alias
		} else if applies && value != "" {
			s[keyword] = cmp.Or(s[keyword], value)
		}
	}
	return named
}

func (s settings) logIn(home string) (*ssh.Client, error) {
	key, err := os.ReadFile(strings.Replace(s["identityfile"], "~/.ssh", home, 1))
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return nil, err
	}
	known, err := knownhosts.New(strings.Replace(s["userknownhostsfile"], "~/.ssh", home, 1))
	if err != nil {
		return nil, err
	}
	return ssh.Dial("tcp", net.JoinHostPort(s["hostname"], s["port"]),
		&ssh.ClientConfig{User: s["user"], Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: known})
}
