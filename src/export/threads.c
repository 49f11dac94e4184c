#include "export/threads.h"

void threads_release(struct threads *threads)
{
	vec_release(&threads->all);
	interner_release(&threads->keys);
	interner_release(&threads->processes);
}

static struct thread_key completed(const struct threads *threads, struct thread_key key)
{
	key.recording = threads->session->current;
	key.cpu = key.tid ? -1 : key.cpu;
	return key;
}

static bool add_thread(struct threads *threads, struct thread_key key)
{
	struct thread_key whole = { key.recording, key.machine_pid, key.pid,
				    .task = key.pid < 0 ? key.task : 0 };
	uint32_t process = interner_add(&threads->processes, &whole, sizeof(whole));
	return process && vec_push(&threads->all, (struct shown_thread){ key, .process = process });
}

uint32_t threads_look_up(struct threads *threads, uint32_t task_id, int32_t cpu)
{
	const struct task *task = catalog_task(threads->session->catalog, task_id);
	struct thread_key key =
		completed(threads, (struct thread_key){ 0, task->machine_pid, task->pid, task->tid, cpu,
							task->tid < 0 ? task_id : 0 });
	uint32_t id = interner_add(&threads->keys, &key, sizeof(key));
	if (!id || (id > threads->all.len && !add_thread(threads, key)))
		return 0;
	threads->all.items[id - 1].name = task->comm;
	threads->task = task_id;
	threads->recording = key.recording;
	threads->id = task->tid ? id : 0;
	return id;
}

uint32_t threads_find(const struct threads *threads, struct thread_key key)
{
	key = completed(threads, key);
	return interner_find(&threads->keys, &key, sizeof(key));
}

/* A process goes by its first thread, which may well have no samples. */
bool threads_finish(struct threads *threads)
{
	const struct catalog *catalog = threads->session->catalog;
	AUTO(idmap_release) struct idmap leaders = { 0 }; /* to a task + 1 */
	for (uint32_t id = 0; id < catalog->tasks.count; id++) {
		const struct task *task = catalog_task(catalog, id);
		if (task->pid == task->tid &&
		    !idmap_put(&leaders, process_key(task->machine_pid, task->pid), id + 1))
			return false;
	}
	vec_each(thread, &threads->all) {
		struct thread_key key = thread->key;
		key.tid = key.pid;
		uint32_t sampled = interner_find(&threads->keys, &key, sizeof(key));
		uint32_t known = idmap_get(&leaders, process_key(key.machine_pid, key.pid));
		thread->process_name = sampled ? threads_at(threads, sampled)->name
				       : known ? catalog_task(catalog, known - 1)->comm
					       : thread->name;
	}
	return true;
}

void threads_add_whereabouts(const struct threads *threads, const struct shown_thread *thread,
			     struct text *out)
{
	const struct session *session = threads->session;
	size_t start = out->len;
	if (thread->key.machine_pid)
		text_format(out, " (guest %d", thread->key.machine_pid);
	if (session->recordings.len > 1) {
		text_add_string(out, out->len > start ? ", " : " (");
		text_add_printable(out, session->recordings.items[thread->key.recording].path);
	}
	text_add_repeated(out, ')', out->len > start);
}
