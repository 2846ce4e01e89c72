package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// meter adds up the time of one side's commands in one round.
type meter struct {
	*setup
	elapsed time.Duration
	cpu     time.Duration // of the commands and their children, but not of a server
	// A child's own rusage would include this process's peak, so memory is
	// measured through GNU time, in a round whose time does not count.
	memoryLog string
}

// run starts the commands together and waits until all have succeeded.
func (m *meter) run(commands ...*exec.Cmd) {
	stderr := make([]bytes.Buffer, len(commands))
	for i, cmd := range commands {
		cmd.Stderr = &stderr[i]
		if m.memoryLog != "" {
			gnuTime, err := exec.LookPath("time")
			m.Must(err)
			cmd.Path, cmd.Args = gnuTime, append(
				[]string{"time", "-a", "-o", m.memoryLog, "-f", "%M", cmd.Path},
				cmd.Args[1:]...)
		}
	}
	failures := make([]error, len(commands))
	start := time.Now()
	for i, cmd := range commands {
		failures[i] = cmd.Start()
	}
	for i, cmd := range commands {
		failures[i] = cmp.Or(failures[i], cmd.Wait())
	}
	m.elapsed += time.Since(start)
	for i, err := range failures {
		if err != nil {
			m.Fatalf("%s: %v\n%s", commands[i], err, &stderr[i])
		}
		m.cpu += commands[i].ProcessState.UserTime() + commands[i].ProcessState.SystemTime()
	}
}

// output runs a command, and returns what it printed.
func (m *meter) output(cmd *exec.Cmd) string {
	var out bytes.Buffer
	cmd.Stdout = &out
	m.run(cmd)
	return out.String()
}

func (s *setup) watchingMemory(side func(*meter)) *meter {
	m := &meter{setup: s, memoryLog: filepath.Join(s.TempDir(), "memory")}
	side(m)
	return m
}

// peakMB returns the largest resident size of any one process that was started.
func (m *meter) peakMB() int {
	log, err := os.ReadFile(m.memoryLog)
	m.Must(err)
	peakKB := 0
	for line := range strings.FieldsSeq(string(log)) {
		kilobytes, err := strconv.Atoi(line)
		m.Must(err)
		peakKB = max(peakKB, kilobytes)
	}
	return (peakKB + 1023) / 1024
}

func (s *setup) timing(side func(*meter)) *meter {
	m := &meter{setup: s}
	side(m)
	return m
}

type result struct {
	benchmark
	ours, theirs, ratios []float64
	oursCPU, theirsCPU   []float64
	oursMB, theirsMB     int
	note                 string
}

func (b benchmark) measure(s *setup) result {
	c, r := b.prepare(s), result{benchmark: b}
	if s.alone {
		c.peer, r.peer = nil, ""
	}
	r.oursMB = s.watchingMemory(c.ours).peakMB()
	if c.peer != nil {
		r.theirsMB = s.watchingMemory(c.peer).peakMB()
	}
	c.agree()
	for range b.rounds {
		ours := s.timing(c.ours)
		r.ours, r.oursCPU = append(r.ours, ours.elapsed.Seconds()), append(r.oursCPU, ours.cpu.Seconds())
		if c.peer != nil {
			theirs := s.timing(c.peer)
			r.theirs, r.theirsCPU = append(r.theirs, theirs.elapsed.Seconds()), append(r.theirsCPU, theirs.cpu.Seconds())
			r.ratios = append(r.ratios, theirs.elapsed.Seconds()/ours.elapsed.Seconds())
		}
		c.agree()
	}
	if c.note != nil && !s.alone {
		r.note = c.note()
	}
	return r
}

const tableHeader = `| Work | hubsync | Peer | Its time | Ratio | CPU, ours / peer | Peak MB, ours / peer | Note |
|---|--:|---|--:|--:|--:|--:|---|`

func (r result) String() string {
	theirs, ratio, cpu, memory := "", "", duration(median(r.oursCPU)), strconv.Itoa(r.oursMB)
	if len(r.ratios) > 0 {
		theirs, ratio = duration(median(r.theirs)), fmt.Sprintf("%.2fx", median(r.ratios))
		cpu += " / " + duration(median(r.theirsCPU))
		memory += fmt.Sprintf(" / %d", r.theirsMB)
	}
	cells := []string{r.name, duration(median(r.ours)), r.peer, theirs, ratio, cpu, memory, r.note}
	return "| " + strings.Join(cells, " | ") + " |"
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 0.1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	}
	return fmt.Sprintf("%.1f ms", seconds*1000)
}
