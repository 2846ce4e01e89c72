package main

import (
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

// runSSH runs a command on user@host, with the key and the known hosts in ~/.ssh. It reads no config.
func runSSH(args []string) error {
	flags := pflag.NewFlagSet("ssh", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	port := flags.StringP("port", "p", "22", "")
	describe, subsystem := flags.BoolP("describe", "G", false, ""), flags.BoolP("subsystem", "s", false, "")
	for _, ignored := range []string{"o", "F"} {
		flags.StringP(ignored, ignored, "", "")
	}
	for _, ignored := range []string{"v", "T", "C"} {
		flags.BoolP(ignored, ignored, false, "")
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	user, host, hasUser := strings.Cut(flags.Arg(0), "@")
	if !hasUser {
		return errors.New("give the host as user@host")
	}
	if *describe {
		_, err := fmt.Printf("user %s\nhostname %s\nport %s\n", user, host, *port)
		return err
	}
	if *subsystem {
		return errors.New("this stand-in runs only commands")
	}
	client, err := logIn(user, net.JoinHostPort(host, *port))
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	session.Stdout, session.Stderr = os.Stdout, os.Stderr
	// Given os.Stdin itself, Run would wait for the caller to close it.
	input, err := session.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, os.Stdin)
		_ = input.Close()
	}()
	return session.Run(strings.Join(flags.Args()[1:], " "))
}

func logIn(user, address string) (*ssh.Client, error) {
	folder := filepath.Join(os.Getenv("USERPROFILE"), ".ssh")
	key, err := os.ReadFile(filepath.Join(folder, "id_ed25519"))
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return nil, err
	}
	known, err := knownhosts.New(filepath.Join(folder, "known_hosts"))
	if err != nil {
		return nil, err
	}
	return ssh.Dial("tcp", address,
		&ssh.ClientConfig{User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: known})
}
