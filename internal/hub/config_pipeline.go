package hub

import (
	"fmt"
	"reflect"
)

// Pipeline configures the nightly analysis.
type Pipeline struct {
	MaxNewItems     int `yaml:"max_new_items"`
	MaxOpenItems    int `yaml:"max_open_items"`
	RefileAfterDays int `yaml:"refile_after_days"`

	RapidGapSeconds    int `yaml:"rapid_gap_seconds"`
	RapidChainPosition int `yaml:"rapid_chain_position"`
	TrendMinPerWeek    int `yaml:"trend_min_per_week"`
	TrendRises         int `yaml:"trend_rises"`

	StaleItemDays int `yaml:"stale_item_days"`

	CandidateThreshold int     `yaml:"candidate_threshold"`
	CandidateMinScore  float64 `yaml:"candidate_min_score"`
	UntestedEdits      int     `yaml:"untested_edits"`
	ArchitectureCount  int     `yaml:"architecture_count"`
	RecurringWeeks     int     `yaml:"recurring_weeks"`

	ReviewWeeks        int `yaml:"review_weeks"`
	ReviewStaleNights  int `yaml:"review_stale_nights"`
	ReviewMemoryNights int `yaml:"review_memory_nights"`

	SessionRules `yaml:",inline"`
	Learning     `yaml:",inline"`
}

func defaultPipeline() Pipeline {
	return Pipeline{
		MaxNewItems: 5, MaxOpenItems: 20, RefileAfterDays: 30,
		RapidGapSeconds: 60, RapidChainPosition: 2, TrendMinPerWeek: 10, TrendRises: 2,
		StaleItemDays:      30,
		CandidateThreshold: 2, CandidateMinScore: 0.7, UntestedEdits: 3, ArchitectureCount: 3, RecurringWeeks: 2,
		ReviewWeeks: 3, ReviewStaleNights: 3, ReviewMemoryNights: 2,
		SessionRules: defaultSessionRules(), Learning: defaultLearning(),
	}
}

// maxWeeks is as many whole weeks as the 90 days of analysis hold.
const maxWeeks = 12

func (p Pipeline) validate() error {
	if err := validateThresholds(reflect.ValueOf(p)); err != nil {
		return err
	}
	for _, span := range []struct {
		key          string
		value, limit int
	}{
		{"trend_rises", p.TrendRises, maxWeeks - 1}, {"recurring_weeks", p.RecurringWeeks, maxWeeks},
		{"review_weeks", p.ReviewWeeks, maxWeeks},
		{"review_stale_nights", p.ReviewStaleNights, 7 * maxWeeks},
		{"review_memory_nights", p.ReviewMemoryNights, 7 * maxWeeks},
	} {
		if span.value < 1 || span.value > span.limit {
			return fmt.Errorf("pipeline.%s is %d, and must be from 1 to %d", span.key, span.value, span.limit)
		}
	}
	return p.SessionRules.validate()
}

// validateThresholds refuses a negative number in a struct or those it embeds.
func validateThresholds(section reflect.Value) error {
	for field, value := range section.Fields() {
		if field.Anonymous {
			if err := validateThresholds(value); err != nil {
				return err
			}
		} else if value.CanInt() && value.Int() < 0 || value.CanFloat() && value.Float() < 0 {
			return fmt.Errorf("pipeline.%s must not be negative", field.Tag.Get("yaml"))
		}
	}
	return nil
}
