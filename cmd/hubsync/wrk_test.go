package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
)

func TestFourMachinesFilingAtOnceGetFortyIDs(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "alpha", "beta", "gamma", "delta")
	atOnce := 10
	if runtime.GOOS == "windows" {
		atOnce = 1 // wine keeps a descriptor for every try at a held lock, and would run out
	}
	var titles sync.Map
	var filing sync.WaitGroup
	for _, m := range f.Machines {
		running := make(chan struct{}, atOnce)
		for n := range 10 {
			title := fmt.Sprint(m.Name, " ", n)
			filing.Go(func() {
				running <- struct{}{}
				result := m.Run("wrk", "new", title, "--json")
				<-running
				assert.Zero(t, result.Code, result.Stderr)
				titles.Store(gjson.Get(result.Stdout, "id").Str, title)
			})
		}
	}
	filing.Wait()

	items, damage, err := workqueue.Read(f.Clone("fresh").Hub().WorkingTree())
	require.NoError(t, err)
	require.Empty(t, damage)
	require.Len(t, items, 40)
	for _, item := range items {
		told, _ := titles.LoadAndDelete(item.ID)
		require.Equal(t, item.Title, told, "%s is the id that its author was told", item.ID)
	}
}

// meddler is a real publisher with something happening around it.
type meddler struct {
	workqueue.Remote
	afterPlan func()
	afterPush error
}

func (m *meddler) Publish(ctx context.Context, plan state.Plan) error {
	err := m.Remote.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		if m.afterPlan != nil {
			defer m.afterPlan()
			m.afterPlan = nil
		}
		return plan(tip)
	})
	return errors.Join(err, m.afterPush)
}

func fileThrough(t *testing.T, m *fleettest.Machine, remote *meddler) ([]workqueue.Published, error) {
	h := m.Hub()
	syncer, err := gitsync.Open(t.Context(), h)
	require.NoError(t, err)
	defer syncer.Close()
	remote.Remote = syncer
	_, err = workqueue.New(t.Context(), h, workqueue.Draft{Title: "Ours"})
	require.NoError(t, err)
	return workqueue.Publish(t.Context(), h, remote)
}

func pushItemByHand(m *fleettest.Machine) {
	m.Write(".claude/work-queue/done/WRK-001-by-hand.md", "# Theirs\n")
	m.Commit("File an item by hand")
	m.Git("push", "--quiet")
}

func TestAnItemThatLosesTheRaceTakesTheNextID(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "alpha", "beta")
	published, err := fileThrough(t, f.Machine("alpha"), &meddler{afterPlan: func() { pushItemByHand(f.Machine("beta")) }})
	require.NoError(t, err)
	require.Equal(t, "WRK-001 WRK-002", published[0].Was+" "+published[0].ID)
	require.Contains(t, f.Origin().Git("show", "main:.claude/work-queue/pending/WRK-002.md"), "id: WRK-002\n")
}

func TestARunKilledAfterItsPushDoesNotFileTheItemTwice(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "alpha", "beta")
	alpha := f.Machine("alpha")
	pushItemByHand(f.Machine("beta"))
	_, err := fileThrough(t, alpha, &meddler{afterPush: errors.New("killed")})
	require.ErrorContains(t, err, "killed")
	require.NoError(t, os.RemoveAll(filepath.Join(alpha.Dir, ".git", "hubsync")))

	require.Contains(t, alpha.MustRun("push"), "renumbered WRK-001 to WRK-002")
	require.Equal(t, `["Ours","Theirs"]`, gjson.Get(alpha.MustRun("wrk", "list", "--all", "--json"), "items.#.title").Raw)
	require.Empty(t, alpha.Git("status", "--porcelain"))
}

func TestAnItemPastTheLimitIsNotCalledEmpty(t *testing.T) {
	t.Parallel()
	m := storyFleet(t, "alpha").Machine("alpha")
	m.Write(hub.QueueDir+"/pending/WRK-007.md", strings.Repeat("x", workqueue.MaxItemBytes+1))
	shown := m.Run("wrk", "show", "WRK-007")
	assert.Equal(t, exitFailed, shown.Code)
	assert.Contains(t, shown.Stderr, "WRK-007.md: over the limit of 16 MB")
	assert.Contains(t, m.Run("wrk", "list").Stdout, "WRK-007")
}
