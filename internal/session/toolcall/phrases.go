package toolcall

import (
	"strings"
	"sync"
)

// This file looks for many phrases in one pass over a text. Every failed call of every transcript is held against
// hundreds, and regexp is too slow for that.

// shortest is the least length of a phrase. Phrases are filed under so many of their first bytes.
const shortest = 3

// phraseSet is a list of groups of phrases. It is indexed on first use.
type phraseSet struct {
	index func() *phraseIndex
}

type phraseIndex struct {
	buckets [1 << bucketBits]uint16 // one more than a place in entries, or 0
	entries []phraseEntry
}

const bucketBits = 12

type phraseEntry struct {
	phrase string
	group  int
	next   uint16 // in the same bucket
}

// phrasesOf returns the set of some groups, each of which has its phrases separated by |.
// A phrase has three bytes or more.
func phrasesOf(groups ...string) phraseSet { return lazyPhrases(func() []string { return groups }) }

// lazyPhrases is Of for groups that take work to list.
func lazyPhrases(groups func() []string) phraseSet {
	return phraseSet{sync.OnceValue(func() *phraseIndex {
		built := &phraseIndex{}
		for group, phrases := range groups() {
			for phrase := range strings.SplitSeq(phrases, "|") {
				if phrase == "" {
					continue
				}
				bucket := &built.buckets[bucketOf(phrase)]
				built.entries = append(built.entries, phraseEntry{phrase, group, *bucket})
				*bucket = uint16(len(built.entries))
			}
		}
		return built
	})}
}

func bucketOf(s string) uint32 {
	const spread = 0x9e3779b1
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * spread >> (32 - bucketBits)
}

// First returns the number of the first group that has a phrase in text, or -1. Case matters.
func (s phraseSet) First(text string) int {
	index, first := s.index(), -1
	for ; len(text) >= shortest && first != 0; text = text[1:] {
		for at := index.buckets[bucketOf(text)]; at != 0; at = index.entries[at-1].next {
			if e := &index.entries[at-1]; (first < 0 || e.group < first) && strings.HasPrefix(text, e.phrase) {
				first = e.group
			}
		}
	}
	return first
}

// In reports whether text has any of the phrases.
func (s phraseSet) In(text string) bool { return s.First(text) >= 0 }
