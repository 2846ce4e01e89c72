package hub

// Lessons configures offers and tips.
type Lessons struct{}

func defaultLessons() Lessons { return Lessons{} }

func (Lessons) validate() error { return nil }
