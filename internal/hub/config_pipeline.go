package hub

import "errors"

// Pipeline configures the nightly analysis.
type Pipeline struct {
	MaxNewItems int `yaml:"max_new_items"`
}

func defaultPipeline() Pipeline { return Pipeline{MaxNewItems: 5} }

func (p Pipeline) validate() error {
	if p.MaxNewItems < 0 {
		return errors.New("pipeline.max_new_items must not be negative")
	}
	return nil
}
