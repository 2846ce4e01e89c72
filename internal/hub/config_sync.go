package hub

// Sync configures push and pull.
type Sync struct{}

func defaultSync() Sync { return Sync{} }

func (Sync) validate() error { return nil }
