package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"hubsync/internal/base/text"
)

// picker is a list that narrows as the user types. It needs only Bubble Tea itself: the ready-made lists bring in
// a clipboard package that searches the PATH at start-up, which every run of the hook would pay for.
type picker struct {
	screen        screen
	prompt, typed string
	rows          []string
	matches       []int // of rows
	cursor        int   // in matches
	width, height int
	picked, ended bool
}

// pickerRows is the most rows that are shown at once.
const pickerRows = 12

// pick returns the index of the row that the user chooses on the terminal, or -1 if they leave.
func (a *app) pick(ctx context.Context, prompt string, rows []string) (int, error) {
	p := &picker{screen: newScreen(a.stderr), prompt: prompt, rows: rows}
	p.filter("")
	// The list goes to stderr, so that the shell can take what --print writes.
	_, err := tea.NewProgram(p, tea.WithContext(ctx), tea.WithInput(a.stdin), tea.WithOutput(a.stderr)).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	if !p.picked {
		return -1, err
	}
	return p.matches[p.cursor], err
}

// filter keeps the rows that hold every typed word, in any case.
func (p *picker) filter(typed string) {
	p.typed, p.matches, p.cursor = typed, nil, 0
	words := strings.Fields(strings.ToLower(typed))
	for i, row := range p.rows {
		row = strings.ToLower(row)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(row, word) }) {
			p.matches = append(p.matches, i)
		}
	}
}

// Init implements tea.Model.
func (*picker) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (p *picker) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if p.ended {
		return p, nil
	}
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		p.width, p.height = message.Width, message.Height
	case tea.PasteMsg:
		p.filter(p.typed + text.Line(message.Content))
	case tea.KeyPressMsg:
		p.press(message)
	}
	if p.ended {
		return p, tea.Quit
	}
	return p, nil
}

func (p *picker) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter", "ctrl+j":
		p.picked = len(p.matches) > 0
		p.ended = p.picked
	case "esc", "ctrl+c", "ctrl+d":
		p.ended = true
	case "up", "ctrl+p":
		p.cursor = max(p.cursor-1, 0)
	case "down", "ctrl+n":
		p.cursor = max(min(p.cursor+1, len(p.matches)-1), 0)
	case "backspace", "ctrl+h":
		letters := []rune(p.typed)
		p.filter(string(letters[:max(len(letters)-1, 0)]))
	case "ctrl+u":
		p.filter("")
	default:
		if key.Text != "" {
			p.filter(p.typed + key.Text)
		}
	}
}

// View implements tea.Model.
func (p *picker) View() tea.View {
	room := pickerRows
	if p.height > 0 {
		room = max(min(room, p.height-2), 1)
	}
	lines := []string{p.screen.paint(toneHeading, p.prompt) + " " + p.typed}
	first := max(p.cursor-room+1, 0)
	for at := first; at < min(first+room, len(p.matches)); at++ {
		row := "  " + p.rows[p.matches[at]]
		if p.width > 0 {
			row = ansi.Truncate(row, p.width-1, "…")
		}
		if at == p.cursor {
			row = p.screen.paint(toneGood, ">"+row[1:])
		}
		lines = append(lines, row)
	}
	const keys = "type to filter · Enter picks · Esc leaves"
	lines = append(lines, fmt.Sprintf("%d of %d · %s", len(p.matches), len(p.rows), keys))
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.Cursor = true, tea.NewCursor(ansi.StringWidth(lines[0]), 0)
	return view
}
