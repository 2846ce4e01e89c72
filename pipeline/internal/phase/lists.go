package phase

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
)

// Counting makes a rule's Input of the list that it reads.
func Counting[T any](
	list func(context.Context, *Input) []T, noun, whyNone string,
) func(context.Context, *Input) Signal {
	return func(ctx context.Context, in *Input) Signal { return Counted(len(list(ctx, in)), noun, whyNone) }
}

// Add appends a finding.
func (v *Verdict) Add(finding Finding) { v.Findings = append(v.Findings, finding) }

// First returns up to n elements from the start of a list.
func First[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// Where returns the elements to keep, as a new list.
func Where[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(each T) bool { return !keep(each) })
}

// Map returns what convert makes of each element.
func Map[T, U any](list []T, convert func(T) U) (converted []U) {
	for _, each := range list {
		converted = append(converted, convert(each))
	}
	return converted
}

// Distinct returns the first element with each key, as a new list.
func Distinct[T any, K comparable](list []T, key func(T) K) []T {
	seen := map[K]int{}
	return Where(list, func(each T) bool {
		k := key(each)
		seen[k]++
		return seen[k] == 1
	})
}

// GroupBy returns the elements with each key, in their order.
func GroupBy[T any, K comparable](list []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, each := range list {
		k := key(each)
		groups[k] = append(groups[k], each)
	}
	return groups
}

// InOrder yields a map's entries by their keys, so that every run gives the same result.
func InOrder[K cmp.Ordered, V any](entries map[K]V) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !yield(key, entries[key]) {
				return
			}
		}
	}
}
