package asm

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/volsim/volsim/amdgpu/isa"
	"github.com/volsim/volsim/internal/diag"
)

// MaxKernargBytes limits a kernel's arguments.
const MaxKernargBytes = 1 << 20

// A descriptor keeps its fields as text, since they may name symbols that are set later.
type descriptor struct {
	name   string
	line   int
	fields map[string]field
}

type field struct {
	expression string
	line       int
}

var inputFields = [InputCount]string{
	"user_sgpr_private_segment_buffer", "user_sgpr_dispatch_ptr", "user_sgpr_queue_ptr", "user_sgpr_kernarg_segment_ptr",
	"user_sgpr_dispatch_id", "user_sgpr_flat_scratch_init", "user_sgpr_private_segment_size",
	"system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y", "system_sgpr_workgroup_id_z", "system_sgpr_workgroup_info",
	"system_sgpr_private_segment_wavefront_offset",
}

// No result depends on these fields, nor on those of floating-point exceptions.
var ignoredFields = []string{"enable_private_segment", "fp16_overflow"}

func (r *reader) readDescriptor() {
	d := descriptor{name: r.rest, line: r.line, fields: map[string]field{}} // LLVM never quotes this name
	if strings.HasPrefix(r.rest, `"`) {
		d.name = r.quoted()
	}
	for r.nextStatement() {
		directive := r.word()
		if directive == ".end_amdhsa_kernel" {
			r.descriptors = append(r.descriptors, d)
			return
		}
		name, isField := strings.CutPrefix(directive, ".amdhsa_")
		if !isField {
			break
		}
		if !strings.HasPrefix(name, "exception_") && !slices.Contains(ignoredFields, name) {
			d.fields[name] = field{r.rest, r.line}
		}
	}
	diag.Failf(d.line, ".amdhsa_kernel has no .end_amdhsa_kernel")
}

type metadata struct {
	line    int
	Kernels []struct {
		Name        string `yaml:".name"`
		Args        []Arg  `yaml:".args"`
		KernargSize int    `yaml:".kernarg_segment_size"`
		MaxBlock    int    `yaml:".max_flat_workgroup_size"`
		Block       []int  `yaml:".reqd_workgroup_size"`
	} `yaml:"amdhsa.kernels"`
}

func (r *reader) readMetadata() {
	block, _ := r.block(".amdgpu_metadata", ".end_amdgpu_metadata")
	start, text := block.line, block.text
	if err := yaml.Unmarshal([]byte(text), &r.metadata); err != nil {
		message, offset := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml:"), " unmarshal errors:")), 0
		if _, err := fmt.Sscanf(message, "line %d:", &offset); err == nil {
			_, message, _ = strings.Cut(message, ": ")
		}
		message, _, _ = strings.Cut(message, "\n")
		diag.Failf(start+offset, "in the metadata: %s", message)
	}
	r.metadata.line = start
}

func (r *reader) kernels() map[string]*Kernel {
	var used Usage
	for i := range r.code {
		used.Add(&r.code[i])
	}
	evaluator := r.Evaluator(func(name string) int64 {
		switch name {
		case ".amdgcn.next_free_vgpr":
			return int64(used[isa.VGPR])
		case ".amdgcn.next_free_sgpr":
			return int64(used[isa.SGPR])
		}
		r.fail("%s has no value", name)
		return 0
	})
	kernels := map[string]*Kernel{}
	for _, d := range r.descriptors {
		kernels[d.name] = r.kernel(d, evaluator)
	}
	r.line = r.metadata.line
	for _, m := range r.metadata.Kernels {
		k := kernels[m.Name]
		if k == nil {
			r.fail("the metadata describes %.60q, which has no .amdhsa_kernel", m.Name)
		}
		k.HasMetadata, k.Args, k.MaxBlock, k.KernargSize = true, m.Args, max(m.MaxBlock, 0), max(k.KernargSize, m.KernargSize)
		if len(m.Block) == 3 {
			k.RequiredBlock = min(max(m.Block[0]*m.Block[1]*m.Block[2], 0), k.MaxBlock)
		}
		for _, arg := range m.Args {
			k.KernargSize = max(k.KernargSize, arg.Offset+arg.Size)
			if min(arg.Offset, arg.Size, arg.PointeeAlign) < 0 || max(arg.Offset, arg.Size, arg.PointeeAlign, k.KernargSize) > MaxKernargBytes {
				r.fail("the arguments of %s must lie within %d bytes", m.Name, MaxKernargBytes)
			}
		}
		k.KernargSize = min(k.KernargSize, MaxKernargBytes)
	}
	return kernels
}

const required = -1

// kernel evaluates a descriptor. The defaults are the assembler's.
func (r *reader) kernel(d descriptor, evaluator *Evaluator) *Kernel {
	take := func(name string, otherwise, most int) int {
		f, found := d.fields[name]
		if !found && otherwise == required {
			diag.Failf(d.line, "the descriptor of %s lacks .amdhsa_%s", d.name, name)
		} else if !found {
			return otherwise
		}
		delete(d.fields, name)
		r.line = f.line
		value := evaluator.Value(f.expression, f.line)
		if value < 0 || value > int64(most) {
			r.fail(".amdhsa_%s is %d; volsim takes 0 to %d on %s", name, value, most, r.Chip.Name)
		}
		return int(value)
	}
	flag := func(name string, otherwise bool) bool { return take(name, int(-truth(otherwise)), 1) != 0 }
	k := &Kernel{
		SharedSize:  take("group_segment_fixed_size", 0, 1<<30),
		PrivateSize: take("private_segment_fixed_size", 0, 1<<30),
		KernargSize: take("kernarg_size", 0, MaxKernargBytes),
		// Version 4 does not say whether there is a stack.
		DynamicStack:  flag("uses_dynamic_stack", r.version < 5),
		SplitGroups:   flag("tg_split", false),
		VGPRs:         take("next_free_vgpr", required, r.Chip.VGPRFile),
		SGPRs:         take("next_free_sgpr", required, isa.RegVCC),
		ReservedSGPRs: reservedSGPRs(r.Chip, flag("reserve_vcc", true), flag("reserve_flat_scratch", true), flag("reserve_xnack_mask", r.xnack)),
		FirstAGPR:     take("accum_offset", 0, isa.MaxVGPRs),
		UserSGPRs:     take("user_sgpr_count", 0, 32),
		PreloadDwords: take("user_sgpr_kernarg_preload_length", 0, 16),
		PreloadOffset: take("user_sgpr_kernarg_preload_offset", 0, 511),
		WorkItemIDs:   take("system_vgpr_workitem_id", 0, 2) + 1,
		Mode: uint32(take("float_round_mode_32", 0, 0) | take("float_round_mode_16_64", 0, 0) | take("float_denorm_mode_32", 0, 3)<<4 |
			take("float_denorm_mode_16_64", 3, 3)<<6 | take("dx10_clamp", 1, 1)<<8 | take("ieee_mode", 1, 1)<<9),
	}
	for input, name := range inputFields {
		k.Inputs[input] = flag(name, Input(input) == GroupIDX)
	}
	unknown := 0
	for _, f := range d.fields {
		unknown = max(unknown, f.line)
	}
	if unknown != 0 {
		diag.Failf(unknown, "this descriptor field is not supported")
	}
	return k
}
