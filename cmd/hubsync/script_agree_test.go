package main

import "github.com/rogpeppe/go-internal/testscript"

func init() { storyCommands["agree"] = cmdAgree }

// agree accepts the checkout's config on the current machine, without the other effects of `join` or `init`.
func cmdAgree(ts *testscript.TestScript, _ bool, _ []string) { storyOf(ts).current.Agree() }
