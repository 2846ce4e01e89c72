// Package lesson learns from failed calls and their cures, and keeps what sessions are told.
//
// A Learner turns one thread's calls into Observations, and Fold turns those into lessons. Both are pure, so the
// nightly and `insights` use them too. A Book stores this machine's observations and the user's decisions, exchanges
// them through the hub, and answers the hook.
package lesson

import "hubsync/internal/hub"

// File is the hub's memory file, in which the nightly shows the hub's own lessons.
const File = hub.MemoryDir + "/learned.md"
