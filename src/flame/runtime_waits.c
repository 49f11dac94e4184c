#include "flame/runtime_waits.h"

#include "flame/own_code.h"
#include "tally/flame_name.h"

static bool has_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

static bool is_of_jvm(const struct label *label)
{
	return has_word("libjvm.so libjli.so", label->binary);
}

/* A Java method's name follows its type. All else that Java generates is a stub of its own. */
static bool is_of_library(const struct label *label, bool is_of_java)
{
	static const char *const packages[] = { " java.", " javax.", " jdk.", " sun.", " com.sun." };
	static const char *const places[] = { " node:",	   "/node_modules/", "Builtin:", "BytecodeHandler:",
					      ":<frozen ", "/lib/python3",   NULL };
	if (!is_of_java)
		return has_any(label->name, places);
	const char *space = strchr(label->name, ' ') ?: "";
	for (size_t i = 0; i < ARRAY_LEN(packages); i++)
		if (starts_with(space, packages[i]))
			return true;
	return !flame_is_java_method(label->name);
}

/* An interpreter's frame may be of any function, the program's too. */
static void find_function(const struct flame_tree *tree, const struct path *path, struct runtime_wait *wait)
{
	const struct label *call = NULL;
	for (uint32_t i = path->depth; i--;) {
		const struct label *label = flame_label_at(tree, path->places[i]);
		if (!label_is_generated(label) && !label_is_node_s_interpreter(label))
			continue;
		wait->is_interpreted = !strcmp(label->name, "Interpreter");
		if (label->kind != LABEL_JIT || wait->is_interpreted)
			return;
		if (!is_of_library(label, wait->is_of_java)) {
			wait->function = label;
			wait->call = wait->call ?: call;
			return;
		}
		call = label;
	}
}

static bool marks_helper(const struct label *label)
{
	static const char *const of_java[] = { "thread_native_entry", "CallJavaMainInNewThread",
					       "DestroyJavaVM", "destroy_vm", NULL };
	static const char *const of_node[] = { "::PlatformWorkerThread(", "::StartIoThreadMain(",
					       "::DelayedTaskScheduler::", NULL };
	if (has_word("runtime.stopm runtime.stoplockedm runtime.sysmon runtime.templateThread", label->name))
		return true;
	return is_of_jvm(label) ? has_any(label->name, of_java)
				: starts_with(label->name, "node::") && has_any(label->name, of_node);
}

/* A thread of libuv's pool, between two jobs. */
static bool is_idle_worker(const struct label *caller, const struct label *callee)
{
	return !strcmp(caller->name, "worker") && !strcmp(callee->name, "uv_cond_wait");
}

struct runtime_wait runtime_wait_in(const struct flame_tree *tree, const struct path *path)
{
	/* These run Java code, or are found asleep where their stacks cannot be followed. */
	static const char *const java_helpers[] = {
		"Attach Listener", "Common-Cleaner",  "Finalizer", "Notification Th",
		"Reference Handl", "Signal Dispatch", NULL
	};
	struct runtime_wait wait = { 0 };
	bool has_generated = false, has_mark = false;
	for (uint32_t i = 0; i < path->depth; i++) {
		const struct label *label = flame_label_at(tree, path->places[i]);
		has_generated |= label_is_generated(label);
		has_mark |= marks_helper(label) ||
			    (i && is_idle_worker(flame_label_at(tree, path->places[i - 1]), label));
		wait.is_of_java |=
			is_of_jvm(label) || (label->kind == LABEL_JIT && flame_is_java_method(label->name));
		wait.call = strcmp(label->name, "take_gil") != 0 ? wait.call : label;
	}
	const char *comm = tally_origin(tree->tally, path->origin)->comm ?: "";
	has_mark |= !strcmp(comm, "DelayedTaskSche"); /* node's, whose stack is cut at a large buffer */
	wait.is_of_helper = (has_mark && !has_generated) || (wait.is_of_java && has_any(comm, java_helpers));
	find_function(tree, path, &wait);
	return wait;
}
