package hub

// Archive configures the mirror of raw sessions.
type Archive struct{}

func defaultArchive() Archive { return Archive{} }

func (Archive) validate() error { return nil }
