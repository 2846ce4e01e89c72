package git

import (
	"context"
	"slices"
	"strings"
)

// Config is git's settings from every scope. Keys are in lower case, except for subsections.
type Config map[string][]string

// Config reads all settings with one process.
func (r Repo) Config(ctx context.Context) (Config, error) {
	listing, err := r.Do(ctx, Request{Args: []string{"config", "--list", "--null"}})
	config := Config{}
	for _, setting := range Fields(listing) {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = append(config[key], value)
	}
	return config, err
}

// Get returns the value that applies, or "".
func (c Config) Get(key string) string {
	if values := c[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// IsOn reports whether the key is set to anything but one of git's words for false.
func (c Config) IsOn(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.Get(key)))
}
