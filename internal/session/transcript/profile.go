package transcript

// ProfileFolder is the allow list of what follows the user from one folder with `profile on`.
// Its names are relative to Home. Hidden files and logins never follow, whatever it lists.
type ProfileFolder struct {
	Home Home
	// Files are glob patterns. Each starts with a plain name, so that no other folder has to be read.
	Files []string
	// Managed are the folders among them that the agent's vendor fills.
	Managed []string
	// Guards are the patterns of files that can forbid something, so that removing one may grant a permission.
	Guards []string
	// Settings names the file whose permission rules follow, if there is one.
	Settings string
}

// sharedSkills is the folder of skills that both Codex and Gemini CLI read.
var sharedSkills = ProfileFolder{Home: Home{Default: ".agents"}, Files: []string{"skills/*/**/*"}}
