package x86

// Op is an instruction in one form. A name that ends in TO moves toward memory or a general
// register, and one that ends in I takes a constant.
type Op uint8

// The instructions that the simulator uses.
const (
	_ Op = iota
	MOV
	MOVTO
	MOVTO8
	MOVTO16
	MOVI
	MOVZX8
	MOVZX16
	MOVSXD
	LEA
	ADD
	OR
	AND
	SUB
	XOR
	CMP
	TEST
	IMUL
	ADDI
	ANDI
	SUBI
	CMPI
	TESTI
	SHLI
	SHRI
	ADDI64
	PREFETCH
	JMP
	NOT
	NEG
	POPCNT
	TZCNT
	LZCNT
	SET
	CMOV
	CMPXCHG

	// BMI.
	ANDN
	BLSR
	SHLX
	SHRX
	SARX

	// AVX2 and AVX-512.
	VMOVDQU
	VMOVDQUTO
	VMOVD
	VMOVDTO
	VPBROADCASTD
	VPADDD
	VPSUBD
	VPMULLD
	VPMULUDQ
	VPMULDQ
	VPAND
	VPANDN
	VPOR
	VPXOR
	VPMINUD
	VPMINSD
	VPMAXUD
	VPMAXSD
	VPSLLVD
	VPSRLVD
	VPSRAVD
	VPSLLD
	VPSRLD
	VPSRAD
	VPSLLVQ
	VPSRLVQ
	VPCMPEQD
	VPCMPGTD
	VSHUFPS
	VPUNPCKLDQ
	VPUNPCKHDQ
	VPERMD
	VPMOVZXBD
	VPMOVZXWD
	VPMOVZXDQ
	VPGATHERDD
	VADDPS
	VSUBPS
	VMULPS
	VDIVPS
	VMINPS
	VMAXPS
	VSQRTPS
	VFMADD231PS
	VROUNDPS
	VCMPPS
	VADDPD
	VSUBPD
	VMULPD
	VDIVPD
	VMINPD
	VMAXPD
	VSQRTPD
	VFMADD231PD
	VROUNDPD
	VCMPPD
	VCVTDQ2PS
	VCVTTPS2DQ
	VCVTPS2PD
	VCVTPD2PSY
	VCVTPS2PH

	// AVX2 only.
	VBLENDVPS
	VMOVQTO
	VPBLENDD
	VPSHUFB
	VMOVMSKPS
	VPTEST
	VPMASKMOVDTO

	// AVX-512 only.
	KMOVW
	KMOVWM
	KMOVWTO
	KORTESTW
	VPBROADCASTDR
	VPMOVM2D
	VPMOVM2Q
	VPMOVD2M
	VPTESTMD
	VPCMPD
	VPCMPUD
	VPTERNLOGD
	VPRORVD
	VPERMI2D
	VPMOVDB
	VPMOVDW
	VFIXUPIMMPS
	VFIXUPIMMPD
	VSCALEFPS
	VSCALEFPD
	VCVTUDQ2PS
	VCVTTPS2UDQ

	// Ops is their number.
	Ops
)

// form says which field of the encoding each operand goes in: ModRM.reg, VEX.vvvv or ModRM.rm.
type form string

const (
	m   form = "m"
	rm  form = "rm"
	mr  form = "mr"
	vm  form = "vm"
	rvm form = "rvm"
	rmv form = "rmv"
	mvr form = "mvr"
)

var encodings = [Ops]struct {
	name, name512 string
	form          form
	code          uint32 // three bytes: mandatory prefix, opcode map (1 is 0F, 2 is 0F38, 3 is 0F3A), opcode
	vex, wide     bool
	imm, digit    uint8 // bytes of constant; ModRM.reg if no operand is there
}{
	MOV:           {name: "MOV", form: rm, code: 0x00008b},
	MOVTO:         {name: "MOVTO", form: mr, code: 0x000089},
	MOVTO8:        {name: "MOVTO8", form: mr, code: 0x000088},
	MOVTO16:       {name: "MOVTO16", form: mr, code: 0x660089},
	MOVI:          {name: "MOVI", form: m, code: 0x0000c7, imm: 4},
	MOVZX8:        {name: "MOVZX8", form: rm, code: 0x0001b6},
	MOVZX16:       {name: "MOVZX16", form: rm, code: 0x0001b7},
	MOVSXD:        {name: "MOVSXD", form: rm, code: 0x000063},
	LEA:           {name: "LEA", form: rm, code: 0x00008d},
	ADD:           {name: "ADD", form: rm, code: 0x000003},
	OR:            {name: "OR", form: rm, code: 0x00000b},
	AND:           {name: "AND", form: rm, code: 0x000023},
	SUB:           {name: "SUB", form: rm, code: 0x00002b},
	XOR:           {name: "XOR", form: rm, code: 0x000033},
	CMP:           {name: "CMP", form: rm, code: 0x00003b},
	TEST:          {name: "TEST", form: mr, code: 0x000085},
	IMUL:          {name: "IMUL", form: rm, code: 0x0001af},
	ADDI:          {name: "ADDI", form: m, code: 0x000081, imm: 4},
	ANDI:          {name: "ANDI", form: m, code: 0x000081, imm: 4, digit: 4},
	SUBI:          {name: "SUBI", form: m, code: 0x000081, imm: 4, digit: 5},
	CMPI:          {name: "CMPI", form: m, code: 0x000081, imm: 4, digit: 7},
	TESTI:         {name: "TESTI", form: m, code: 0x0000f7, imm: 4},
	SHLI:          {name: "SHLI", form: m, code: 0x0000c1, imm: 1, digit: 4},
	SHRI:          {name: "SHRI", form: m, code: 0x0000c1, imm: 1, digit: 5},
	JMP:           {name: "JMP", form: m, code: 0x0000ff, digit: 4},
	PREFETCH:      {name: "PREFETCH", form: m, code: 0x000118, digit: 1},
	ADDI64:        {name: "ADDI64", form: m, code: 0x000081, wide: true, imm: 4},
	NOT:           {name: "NOT", form: m, code: 0x0000f7, digit: 2},
	NEG:           {name: "NEG", form: m, code: 0x0000f7, digit: 3},
	POPCNT:        {name: "POPCNT", form: rm, code: 0xf301b8},
	TZCNT:         {name: "TZCNT", form: rm, code: 0xf301bc},
	LZCNT:         {name: "LZCNT", form: rm, code: 0xf301bd},
	SET:           {name: "SET", form: m, code: 0x000190},
	CMOV:          {name: "CMOV", form: rm, code: 0x000140},
	CMPXCHG:       {name: "CMPXCHG", form: mr, code: 0x0001b1},
	ANDN:          {name: "ANDN", form: rvm, code: 0x0002f2, vex: true},
	BLSR:          {name: "BLSR", form: vm, code: 0x0002f3, vex: true, digit: 1},
	SHLX:          {name: "SHLX", form: rmv, code: 0x6602f7, vex: true},
	SHRX:          {name: "SHRX", form: rmv, code: 0xf202f7, vex: true},
	SARX:          {name: "SARX", form: rmv, code: 0xf302f7, vex: true},
	VMOVDQU:       {name: "VMOVDQU", form: rm, code: 0xf3016f, vex: true, name512: "VMOVDQU32"},
	VMOVDQUTO:     {name: "VMOVDQUTO", form: mr, code: 0xf3017f, vex: true, name512: "VMOVDQU32"},
	VMOVD:         {name: "VMOVD", form: rm, code: 0x66016e, vex: true},
	VMOVDTO:       {name: "VMOVDTO", form: mr, code: 0x66017e, vex: true},
	VPBROADCASTD:  {name: "VPBROADCASTD", form: rm, code: 0x660258, vex: true},
	VPADDD:        {name: "VPADDD", form: rvm, code: 0x6601fe, vex: true},
	VPSUBD:        {name: "VPSUBD", form: rvm, code: 0x6601fa, vex: true},
	VPMULLD:       {name: "VPMULLD", form: rvm, code: 0x660240, vex: true},
	VPMULUDQ:      {name: "VPMULUDQ", form: rvm, code: 0x6601f4, vex: true, wide: true},
	VPMULDQ:       {name: "VPMULDQ", form: rvm, code: 0x660228, vex: true, wide: true},
	VPAND:         {name: "VPAND", form: rvm, code: 0x6601db, vex: true, name512: "VPANDD"},
	VPANDN:        {name: "VPANDN", form: rvm, code: 0x6601df, vex: true, name512: "VPANDND"},
	VPOR:          {name: "VPOR", form: rvm, code: 0x6601eb, vex: true, name512: "VPORD"},
	VPXOR:         {name: "VPXOR", form: rvm, code: 0x6601ef, vex: true, name512: "VPXORD"},
	VPMINUD:       {name: "VPMINUD", form: rvm, code: 0x66023b, vex: true},
	VPMINSD:       {name: "VPMINSD", form: rvm, code: 0x660239, vex: true},
	VPMAXUD:       {name: "VPMAXUD", form: rvm, code: 0x66023f, vex: true},
	VPMAXSD:       {name: "VPMAXSD", form: rvm, code: 0x66023d, vex: true},
	VPSLLVD:       {name: "VPSLLVD", form: rvm, code: 0x660247, vex: true},
	VPSRLVD:       {name: "VPSRLVD", form: rvm, code: 0x660245, vex: true},
	VPSRAVD:       {name: "VPSRAVD", form: rvm, code: 0x660246, vex: true},
	VPSLLD:        {name: "VPSLLD", form: vm, code: 0x660172, vex: true, imm: 1, digit: 6},
	VPSRLD:        {name: "VPSRLD", form: vm, code: 0x660172, vex: true, imm: 1, digit: 2},
	VPSRAD:        {name: "VPSRAD", form: vm, code: 0x660172, vex: true, imm: 1, digit: 4},
	VPSLLVQ:       {name: "VPSLLVQ", form: rvm, code: 0x660247, vex: true, wide: true},
	VPSRLVQ:       {name: "VPSRLVQ", form: rvm, code: 0x660245, vex: true, wide: true},
	VPCMPEQD:      {name: "VPCMPEQD", form: rvm, code: 0x660176, vex: true},
	VPCMPGTD:      {name: "VPCMPGTD", form: rvm, code: 0x660166, vex: true},
	VSHUFPS:       {name: "VSHUFPS", form: rvm, code: 0x0001c6, vex: true, imm: 1},
	VPUNPCKLDQ:    {name: "VPUNPCKLDQ", form: rvm, code: 0x660162, vex: true},
	VPUNPCKHDQ:    {name: "VPUNPCKHDQ", form: rvm, code: 0x66016a, vex: true},
	VPERMD:        {name: "VPERMD", form: rvm, code: 0x660236, vex: true},
	VPMOVZXBD:     {name: "VPMOVZXBD", form: rm, code: 0x660231, vex: true},
	VPMOVZXWD:     {name: "VPMOVZXWD", form: rm, code: 0x660233, vex: true},
	VPMOVZXDQ:     {name: "VPMOVZXDQ", form: rm, code: 0x660235, vex: true},
	VPGATHERDD:    {name: "VPGATHERDD", form: rm, code: 0x660290, vex: true},
	VADDPS:        {name: "VADDPS", form: rvm, code: 0x000158, vex: true},
	VSUBPS:        {name: "VSUBPS", form: rvm, code: 0x00015c, vex: true},
	VMULPS:        {name: "VMULPS", form: rvm, code: 0x000159, vex: true},
	VDIVPS:        {name: "VDIVPS", form: rvm, code: 0x00015e, vex: true},
	VMINPS:        {name: "VMINPS", form: rvm, code: 0x00015d, vex: true},
	VMAXPS:        {name: "VMAXPS", form: rvm, code: 0x00015f, vex: true},
	VSQRTPS:       {name: "VSQRTPS", form: rm, code: 0x000151, vex: true},
	VFMADD231PS:   {name: "VFMADD231PS", form: rvm, code: 0x6602b8, vex: true},
	VROUNDPS:      {name: "VROUNDPS", form: rm, code: 0x660308, vex: true, imm: 1, name512: "VRNDSCALEPS"},
	VCMPPS:        {name: "VCMPPS", form: rvm, code: 0x0001c2, vex: true, imm: 1},
	VADDPD:        {name: "VADDPD", form: rvm, code: 0x660158, vex: true, wide: true},
	VSUBPD:        {name: "VSUBPD", form: rvm, code: 0x66015c, vex: true, wide: true},
	VMULPD:        {name: "VMULPD", form: rvm, code: 0x660159, vex: true, wide: true},
	VDIVPD:        {name: "VDIVPD", form: rvm, code: 0x66015e, vex: true, wide: true},
	VMINPD:        {name: "VMINPD", form: rvm, code: 0x66015d, vex: true, wide: true},
	VMAXPD:        {name: "VMAXPD", form: rvm, code: 0x66015f, vex: true, wide: true},
	VSQRTPD:       {name: "VSQRTPD", form: rm, code: 0x660151, vex: true, wide: true},
	VFMADD231PD:   {name: "VFMADD231PD", form: rvm, code: 0x6602b8, vex: true, wide: true},
	VROUNDPD:      {name: "VROUNDPD", form: rm, code: 0x660309, vex: true, wide: true, imm: 1, name512: "VRNDSCALEPD"},
	VCMPPD:        {name: "VCMPPD", form: rvm, code: 0x6601c2, vex: true, wide: true, imm: 1},
	VCVTDQ2PS:     {name: "VCVTDQ2PS", form: rm, code: 0x00015b, vex: true},
	VCVTTPS2DQ:    {name: "VCVTTPS2DQ", form: rm, code: 0xf3015b, vex: true},
	VCVTPS2PD:     {name: "VCVTPS2PD", form: rm, code: 0x00015a, vex: true},
	VCVTPD2PSY:    {name: "VCVTPD2PSY", form: rm, code: 0x66015a, vex: true, wide: true, name512: "VCVTPD2PS"},
	VCVTPS2PH:     {name: "VCVTPS2PH", form: mr, code: 0x66031d, vex: true, imm: 1},
	VBLENDVPS:     {name: "VBLENDVPS", form: rvm, code: 0x66034a, vex: true, imm: 1},
	VMOVQTO:       {name: "VMOVQTO", form: mr, code: 0x6601d6, vex: true},
	VPBLENDD:      {name: "VPBLENDD", form: rvm, code: 0x660302, vex: true, imm: 1},
	VPSHUFB:       {name: "VPSHUFB", form: rvm, code: 0x660200, vex: true},
	VMOVMSKPS:     {name: "VMOVMSKPS", form: rm, code: 0x000150, vex: true},
	VPTEST:        {name: "VPTEST", form: rm, code: 0x660217, vex: true},
	VPMASKMOVDTO:  {name: "VPMASKMOVDTO", form: mvr, code: 0x66028e, vex: true},
	KMOVW:         {name: "KMOVW", form: rm, code: 0x000192, vex: true},
	KMOVWM:        {name: "KMOVWM", form: rm, code: 0x000190, vex: true},
	KMOVWTO:       {name: "KMOVWTO", form: rm, code: 0x000193, vex: true},
	KORTESTW:      {name: "KORTESTW", form: rm, code: 0x000198, vex: true},
	VPBROADCASTDR: {name: "VPBROADCASTDR", form: rm, code: 0x66027c, vex: true},
	VPMOVM2D:      {name: "VPMOVM2D", form: rm, code: 0xf30238, vex: true},
	VPMOVM2Q:      {name: "VPMOVM2Q", form: rm, code: 0xf30238, vex: true, wide: true},
	VPMOVD2M:      {name: "VPMOVD2M", form: rm, code: 0xf30239, vex: true},
	VPTESTMD:      {name: "VPTESTMD", form: rvm, code: 0x660227, vex: true},
	VPCMPD:        {name: "VPCMPD", form: rvm, code: 0x66031f, vex: true, imm: 1},
	VPCMPUD:       {name: "VPCMPUD", form: rvm, code: 0x66031e, vex: true, imm: 1},
	VPTERNLOGD:    {name: "VPTERNLOGD", form: rvm, code: 0x660325, vex: true, imm: 1},
	VPRORVD:       {name: "VPRORVD", form: rvm, code: 0x660214, vex: true},
	VPERMI2D:      {name: "VPERMI2D", form: rvm, code: 0x660276, vex: true},
	VPMOVDB:       {name: "VPMOVDB", form: mr, code: 0xf30231, vex: true},
	VPMOVDW:       {name: "VPMOVDW", form: mr, code: 0xf30233, vex: true},
	VFIXUPIMMPS:   {name: "VFIXUPIMMPS", form: rvm, code: 0x660354, vex: true, imm: 1},
	VFIXUPIMMPD:   {name: "VFIXUPIMMPD", form: rvm, code: 0x660354, vex: true, wide: true, imm: 1},
	VSCALEFPS:     {name: "VSCALEFPS", form: rvm, code: 0x66022c, vex: true},
	VSCALEFPD:     {name: "VSCALEFPD", form: rvm, code: 0x66022c, vex: true, wide: true},
	VCVTUDQ2PS:    {name: "VCVTUDQ2PS", form: rm, code: 0xf2017a, vex: true},
	VCVTTPS2UDQ:   {name: "VCVTTPS2UDQ", form: rm, code: 0x000178, vex: true},
}
