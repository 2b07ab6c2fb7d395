package volsim

import (
	"fmt"
	"strings"
	"sync"

	"github.com/volsim/volsim/amdgpu"
	gcn "github.com/volsim/volsim/amdgpu/isa"
	"github.com/volsim/volsim/internal/spelling"
	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/nvptx"
	ptx "github.com/volsim/volsim/nvptx/isa"
)

// MaxRegisters is the largest register budget.
const MaxRegisters = 512

// Target is a chip. One of its fields is set.
type Target struct {
	GCN *gcn.Chip
	PTX *ptx.Chip
}

// Targets names every target.
func Targets() []string {
	var names []string
	for _, chip := range gcn.Chips() {
		names = append(names, chip.Name)
	}
	for _, chip := range ptx.Chips {
		names = append(names, chip.Name)
	}
	return names
}

// TargetNamed finds a target by its name or alias.
func TargetNamed(name string) (Target, error) {
	t := Target{gcn.ChipNamed(name), ptx.ChipNamed(name)}
	if t == (Target{}) {
		advice := spelling.Advice(name, Targets())
		if strings.HasSuffix(advice, "?") { // the nearest in spelling to a real chip may be nothing like it
			advice += " The targets are " + spelling.List(Targets())
		}
		return t, fmt.Errorf("there is no target %q%s", name, advice)
	}
	return t, nil
}

func defaultTarget(vendor ssa.Vendor) Target {
	if vendor == ssa.NVIDIA {
		return Target{PTX: ptx.ChipNamed("sm_80")}
	}
	return Target{GCN: gcn.ChipNamed("gfx900")}
}

func (t Target) String() string {
	if t.PTX != nil {
		return t.PTX.Name
	}
	return t.GCN.Name
}

// Vendor is the chip's maker.
func (t Target) Vendor() ssa.Vendor {
	if t.PTX != nil {
		return ssa.NVIDIA
	}
	return ssa.AMD
}

var prepared sync.Map // by Target

// prepare has the back end build its tables in the background, which takes as long as reading a small file.
func (t Target) prepare() {
	if _, started := prepared.LoadOrStore(t, true); started {
		return
	} else if t.PTX != nil {
		go nvptx.Prepare()
	} else {
		go amdgpu.Prepare(t.GCN)
	}
}

// Lower runs the target's back end, which consumes the module.
func (t Target) Lower(module *ssa.Module, options mir.Options) (*mir.Assembly, error) {
	if t.PTX != nil {
		return nvptx.Lower(module, t.PTX, options)
	}
	return amdgpu.Lower(module, t.GCN, options)
}
