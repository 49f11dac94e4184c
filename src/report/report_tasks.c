/* `report --tasks` and `--mmaps`: the threads of a recording, each below the one that started it. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/limits.h"

#include "report/report.h"

/* Links are places among the nodes, + 1. */
struct node {
	uint64_t rank; /* its tid */
	const struct thread *thread;
	uint32_t first_child, next_sibling;
	uint32_t level;
	bool has_parent, is_listed;
};

struct tree {
	const struct machine *machine;
	bool with_mappings;
	struct sink *sink;
	VEC(struct node) nodes; /* by tid */
	VEC(uint32_t) pending;
};

static void tree_release(struct tree *tree)
{
	vec_release(&tree->nodes);
	vec_release(&tree->pending);
}

static void add_mapping(struct text *out, const struct mapping *mapping, size_t indent)
{
	const struct module *module = mapping->module;
	text_add_repeated(out, ' ', indent + 2);
	text_format(out, "%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", mapping->start,
		    mapping->start + mapping->size, mapping->protection & PROT_READ ? 'r' : '-',
		    mapping->protection & PROT_WRITE ? 'w' : '-', mapping->protection & PROT_EXEC ? 'x' : '-',
		    mapping->is_shared ? 's' : 'p', mapping->start + mapping->bias);
	if (mapping->inode)
		text_add_decimal(out, mapping->inode, 0);
	else if (module->key.build_id.size)
		text_add_string(out, build_id_format(&module->key.build_id).hex);
	text_format(out, " %s\n", module->label);
}

static void add_thread(struct tree *tree, const struct node *node)
{
	struct text *out = &tree->sink->text;
	const struct thread *thread = node->thread;
	size_t start = out->len;
	text_format(out, "  %8d %8d %8d |", thread->pid, thread->tid, thread->parent_tid);
	text_add_repeated(out, ' ', MIN(node->level, LIMIT_GENERATIONS));
	size_t indent = out->len - start;
	text_format(out, "%s\n", catalog_task(tree->machine->catalog, thread->task)->comm);
	if (tree->with_mappings && thread->process->space)
		space_each(mapping, thread->process->space)
			add_mapping(out, mapping, indent);
}

/* The walk keeps its own stack: processes may be nested deeper than the C stack allows. */
static bool add_family(struct tree *tree, struct node *root)
{
	root->level = root->thread->tid != 0;
	root->is_listed = true;
	add_thread(tree, root);
	tree->pending.len = 0;
	for (uint32_t next = root->first_child; (next || tree->pending.len) && sink_relieve(tree->sink);) {
		struct node *node = next ? &tree->nodes.items[next - 1] : NULL;
		if (!node || node->is_listed) {
			next = node ? node->next_sibling : tree->pending.items[--tree->pending.len];
			continue;
		}
		if (!vec_push(&tree->pending, node->next_sibling))
			return false;
		node->level = root->level + (uint32_t)tree->pending.len;
		node->is_listed = true;
		add_thread(tree, node);
		next = node->first_child;
	}
	return true;
}

static bool plant(struct tree *tree)
{
	for (uint32_t id = 0; id < tree->machine->threads.count; id++) {
		const struct thread *thread = stable_at(&tree->machine->threads, id, sizeof(*thread));
		if (thread->tid >= 0 &&
		    !vec_push(&tree->nodes, (struct node){ (uint64_t)thread->tid, thread }))
			return false;
	}
	if (!vec_sort_by_key(&tree->nodes))
		return false;
	for (size_t i = tree->nodes.len; i--;) {
		struct node *node = &tree->nodes.items[i];
		int32_t tid = node->thread->parent_tid;
		size_t found = tid > 0 ? vec_count_up_to(&tree->nodes, (uint64_t)tid) : 0;
		struct node *parent = found ? &tree->nodes.items[found - 1] : NULL;
		node->has_parent = parent && parent->thread->tid == tid;
		if (node->has_parent) {
			node->next_sibling = parent->first_child;
			parent->first_child = (uint32_t)i + 1;
		}
	}
	return true;
}

static bool add_tree(struct tree *tree)
{
	if (!plant(tree))
		return false;
	text_format(&tree->sink->text, "# %8s %8s %8s  %s\n", "pid", "tid", "ppid", "comm");
	/* perf lists the idle thread whether or not it ran. */
	if (!tree->nodes.len || tree->nodes.items->thread->tid)
		text_format(&tree->sink->text, "  %8d %8d %8d |swapper\n", 0, 0, -1);
	vec_each(node, &tree->nodes)
		if (!node->has_parent && !add_family(tree, node))
			return false;
	/* Once tids are used again, a thread can seem to descend from itself. */
	vec_each(node, &tree->nodes)
		if (!node->is_listed && !add_family(tree, node))
			return false;
	return true;
}

static bool add_guests(const struct machine *host, bool with_mappings, struct sink *sink)
{
	vec_each(guest, &host->guests.machines) {
		if (!(*guest)->threads.count)
			continue;
		text_format(&sink->text, "# guest : %d\n", (*guest)->source->machine_pid);
		AUTO(tree_release) struct tree tree = { *guest, with_mappings, sink };
		if (!add_tree(&tree))
			return false;
	}
	return true;
}

struct wick_error *report_print_tasks(struct session *session, bool with_mappings, struct sink *sink)
{
	TRY(session_start(session, (struct session_needs){ .scanners = true }));
	while (session_next(session))
		;
	struct wick_error *damage = session_finish(session);
	vec_each(recording, &session->recordings) {
		AUTO(tree_release) struct tree tree = { scanner_machine(recording->scanner), with_mappings,
							sink };
		if (session->recordings.len > 1) {
			text_add_string(&sink->text, "# recording : ");
			text_add_printable(&sink->text, recording->path);
			text_add_char(&sink->text, '\n');
		}
		sink->text.failed |= !add_tree(&tree) || !add_guests(tree.machine, with_mappings, sink);
	}
	return session_conclude(session, damage, sink_finish(sink));
}
