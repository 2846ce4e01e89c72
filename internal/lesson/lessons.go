package lesson

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const (
	// LessonsFile holds the lessons of all projects and machines. The nightly run writes it.
	LessonsFile    = hub.PipelineDir + "/lessons-told.json"
	lessonsVersion = 1
)

type lessonsFile struct {
	Version int      `json:"version"`
	Lessons []Lesson `json:"lessons"`
}

// Lessons returns the published lessons, the most frequent first. If there is no file, the error is fs.ErrNotExist.
func Lessons(tree fs.FS) ([]Lesson, error) {
	raw, err := files.ReadFile(tree, LessonsFile, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", LessonsFile, err)
	}
	return DecodeLessons(raw)
}

// DecodeLessons reads the content of LessonsFile. It leaves out any lesson that holds more than checked names.
func DecodeLessons(raw []byte) ([]Lesson, error) {
	var file lessonsFile
	err := json.Unmarshal(text.Clean(raw), &file)
	if newer := files.CheckVersion(LessonsFile, file.Version, lessonsVersion); newer != nil {
		return nil, newer
	}
	if err != nil {
		return nil, hint.With(fmt.Errorf("%s cannot be read: %w", LessonsFile, err),
			"restore the file from git, or delete it; the next nightly run writes it again")
	}
	return slices.DeleteFunc(file.Lessons, func(l Lesson) bool { return len(l.Projects) == 0 || !l.isValid() }), nil
}

// EncodeLessons returns the content of LessonsFile.
func EncodeLessons(lessons []Lesson) ([]byte, error) {
	content, err := json.MarshalIndent(lessonsFile{lessonsVersion, append([]Lesson{}, lessons...)}, "", "  ")
	return append(content, '\n'), err
}

// Of returns those lessons of a project that have a remedy and have not expired.
func Of(lessons []Lesson, project string, now time.Time) []Lesson {
	return slices.DeleteFunc(slices.Clone(lessons), func(l Lesson) bool {
		return !slices.Contains(l.Projects, project) || !now.Before(l.Expires) || l.Sentence() == ""
	})
}
