# A toy kernel. It is never run: kernel.py walks it, and tosses a coin at each conditional branch, except
# that those to a label named *_resume are taken unless the task is to leave the CPU.
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

	.text
function _text
	nop
function entry_SYSCALL_64
	swapgs
	sti
	call do_work
	cli
	test %eax, %eax
	jz syscall_resume
	call schedule
syscall_resume:
	swapgs
	sysretq

function common_interrupt
	push %rax
	call do_work
	pop %rax
	test %eax, %eax
	jz interrupt_resume
	call schedule
interrupt_resume:
	iretq

function do_work
	dec %ecx
	jnz do_work
	call account
	mov %rdi, %rax
patch_site:
	.byte 0x0f, 0x1f, 0x44, 0, 0
	inc %rax
	ret
patch_target:
	call account
	ret

function account
	test %esi, %esi
	js 1f
	add %rsi, %rdx
1:	ret

function schedule
	push %rbp
	call perf_trace_sched_switch
	call __perf_event_task_sched_out
	call __switch_to_asm
	pop %rbp
	ret

function perf_trace_sched_switch
	ret

function __perf_event_task_sched_out
	ret

function __switch_to_asm
	mov %rsi, %rsp
	jmp __switch_to

function __switch_to
	mov %rdi, %rax
	ret

function ret_from_fork
	call account
	jmp syscall_resume

function do_idle
	call account
	call schedule
	jmp do_idle

function _etext
	nop
