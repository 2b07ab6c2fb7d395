package ssa

// Access describes a memory operation, a fence or an address-space cast. Values may share one,
// so a pass that wants another changes a copy.
type Access struct {
	Space       Space
	From        Space // the source of a cast or a copy
	Size        int   // in bytes; legal code loads and stores 1 or 2 bytes in an i32
	Align       int   // of a copy, the lesser of both sides'
	Signed      bool  // a load narrower than its type extends the sign, not zeroes
	Volatile    bool
	Vector      bool // in the IR, so that a chip may access it element by element
	NonTemporal bool
	Invariant   bool // nothing writes these bytes before the load, for as long as the kernel runs
	Ordering    Ordering
	Scope       Scope
	OneSpace    bool // AMD's "-one-as" scopes order only the access's own space
	Update      Update
	Within      *Variable // that it must not leave; only MarkSharedAccesses sets it
}

// Ordering is the strength of an atomic access or a fence.
type Ordering uint8

// The orderings. LLVM's unordered and monotonic are both Relaxed.
const (
	NotAtomic Ordering = iota
	Relaxed
	Acquire
	Release
	AcquireRelease
	Sequential
)

func (o Ordering) String() string {
	return [...]string{"not atomic", "relaxed", "acquire", "release", "acq_rel", "seq_cst"}[o]
}

// Acquires reports whether later accesses must stay after this one.
func (o Ordering) Acquires() bool { return o == Acquire || o >= AcquireRelease }

// Releases reports whether earlier accesses must stay before this one.
func (o Ordering) Releases() bool { return o >= Release }

// Scope is the set of work-items that an ordering holds for, narrowest first.
type Scope uint8

// The scopes.
const (
	ScopeThread Scope = iota
	ScopeWave
	ScopeGroup
	ScopeCluster
	ScopeDevice
	ScopeSystem
)

func (s Scope) String() string {
	return [...]string{"thread", "wave", "group", "cluster", "device", "system"}[s]
}

// Update is the operation of an atomicrmw.
type Update uint8

// The updates, as LLVM's LangRef defines them. The reader writes any other as a loop around CmpXchg.
const (
	Exchange Update = iota
	AtomicAdd
	AtomicSub
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicSMin
	AtomicSMax
	AtomicUMin
	AtomicUMax
	AtomicIncWrap
	AtomicDecWrap
	AtomicFAdd
)

func (u Update) String() string {
	return [...]string{"xchg", "add", "sub", "and", "or", "xor", "min", "max", "umin", "umax", "uinc_wrap", "udec_wrap", "fadd"}[u]
}
