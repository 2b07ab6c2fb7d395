package main

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/volsim/volsim"
)

const (
	usualPercent = 250
	firstPercent = 800 // of the runtime's least heap, 4 MB
	mostGarbage  = 24 << 20
	launchRoom   = 36 << 20
)

var endDelay sync.Once

// delayFirstCollection lets most commands finish without collecting at all, and the rest go on as usual.
func delayFirstCollection() {
	debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new([32]byte), func(percent int) { endDelay.Do(func() { debug.SetGCPercent(percent) }) }, usualPercent)
}

// collectDespite stops large buffers from buying as much room again for garbage.
func collectDespite(args []volsim.Arg) {
	if bytes := bytesOf(args); bytes > mostGarbage {
		endDelay.Do(func() {})
		debug.SetGCPercent(max(mostGarbage*100/bytes, 1))
		runtime.GC() // now, and not while the launch is timed
	}
}

// limitLaunch bounds the garbage of a plain launch, which makes some while it proves that groups are
// stuck. A long program needs room in proportion to itself, to be compiled.
func limitLaunch(args []volsim.Arg) {
	var now runtime.MemStats
	runtime.ReadMemStats(&now)
	program := int(now.HeapAlloc) - bytesOf(args)
	debug.SetMemoryLimit(int64(now.Sys-now.HeapReleased) + int64(max(launchRoom, 4*program)))
}

func bytesOf(args []volsim.Arg) (bytes int) {
	for _, arg := range args {
		bytes += len(arg.Bytes)
	}
	return bytes
}
