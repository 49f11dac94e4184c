/*
 * Virtual machines. Each is a machine of its own, which the host's owns, and is known by the pid of its
 * hypervisor. ID_INDEX records tell which sample ids are a guest's.
 */
#pragma once

#include "model/machine.h"

/* It is made if it is new. 0 gives the host, and so does running out of memory. */
struct machine *machine_guest(struct machine *host, int32_t machine_pid);
/* If the record's sample id is unknown, machine_pid is 0 and all else is -1. */
struct record_place machine_place_of(const struct machine *host, const struct record *record);
/* The same for a sample in a guest's mode. One that the host took has the thread that ran the guest. */
struct record_place machine_place_of_sample(struct machine *host, const struct record *record,
					    const struct sample_head *head);
/* The machine that a record other than a sample is about: the host or one of its guests. */
struct machine *machine_of_record(struct machine *host, const struct record *record);
/* Which vCPU a thread of the host runs, or -1. */
int32_t machine_vcpu_of(const struct machine *host, int32_t tid);
/* The same by the name that QEMU gives such a thread: "CPU 3/KVM". */
int32_t vcpu_in_name(const char *comm);
/* The first of those two that tells. */
int32_t machine_vcpu_run_by(struct machine *host, int32_t pid, int32_t tid);
/* The task that a guest's thread is while it runs on a vCPU. */
uint32_t machine_task_on(struct machine *guest, const struct thread *thread, int32_t vcpu);
/* Whether a guest has the mappings of its hypervisor: the user has said so, and it has none of its own. */
bool machine_runs_host_code(const struct machine *guest);
/* For a host or a guest. The second is NULL but for a guest that runs the host's code. */
struct space *machine_kernel_space(struct machine *machine);
struct space *machine_hypervisor_space(struct machine *machine);

/* For machine.c. */
MUST_CHECK bool machine_apply_id_index(struct machine *host, const struct record *record);
void guests_release(struct guests *guests);
