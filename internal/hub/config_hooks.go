package hub

// Hooks configures what sessions record.
type Hooks struct{}

func defaultHooks() Hooks { return Hooks{} }

func (Hooks) validate() error { return nil }
