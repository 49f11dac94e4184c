/*
 * socket_filter NAME...: for each name, loads a slow BPF program, runs it on a socket pair of its own, and
 * unloads it. Meanwhile the thread has that name. It prints each program's tag. "endless" runs for ever.
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

enum {
	LENGTH = 4000
};

static int load(const char *name)
{
	static struct bpf_insn code[LENGTH];
	code[0] = (struct bpf_insn){ BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1 };
	for (size_t i = 1; i < LENGTH - 2; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K, BPF_REG_0, .imm = *name | 1 };
	code[LENGTH - 2] = (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 }; /* drops the packet */
	code[LENGTH - 1] = (struct bpf_insn){ BPF_JMP | BPF_EXIT };
	static union bpf_attr request;
	request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	request.insns = (unsigned long)code;
	request.insn_cnt = LENGTH;
	request.license = (unsigned long)"MIT";
	snprintf(request.prog_name, sizeof(request.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

static int print_tag(int program)
{
	static struct bpf_prog_info info;
	static union bpf_attr request;
	memset(&info, 0, sizeof(info));
	request.info.bpf_fd = (unsigned)program;
	request.info.info_len = sizeof(info);
	request.info.info = (unsigned long)&info;
	if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request)) || !info.jited_prog_len)
		return -1;
	for (size_t i = 0; i < sizeof(info.tag); i++)
		printf("%02x", info.tag[i]);
	puts("");
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int program = load(argv[i]), pair[2];
		if (program < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) ||
		    setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)) ||
		    prctl(PR_SET_NAME, argv[i]) || print_tag(program))
			return EXIT_FAILURE;
		for (long end = used_microseconds() + 60000;
		     !strcmp(argv[i], "endless") || used_microseconds() < end;)
			send(pair[0], "x", 1, MSG_DONTWAIT);
		close(pair[0]);
		close(pair[1]);
		close(program);
	}
	return EXIT_SUCCESS;
}
