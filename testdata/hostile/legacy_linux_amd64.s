#include "textflag.h"

TEXT ·create32(SB), NOSPLIT, $0-12
	MOVL $8, AX
	MOVQ name+0(FP), BX
	MOVL $0600, CX
	INT  $0x80
	MOVL AX, ret+8(FP)
	RET

TEXT ·createX32(SB), NOSPLIT, $0-12
	MOVL $0x40000055, AX
	MOVQ name+0(FP), DI
	MOVL $0600, SI
	SYSCALL
	MOVL AX, ret+8(FP)
	RET
