module github.com/volsim/volsim/sim/vector/gen

go 1.27.0

require (
	github.com/mmcloughlin/avo v0.6.0
	github.com/volsim/volsim v0.0.0
)

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

replace github.com/volsim/volsim => ../../..
