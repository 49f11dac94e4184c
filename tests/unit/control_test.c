/* The channel of --control. */
#include <fcntl.h>
#include <sys/stat.h>

#include "support/check.h"
#include "support/scratch.h"
#include "target/control.h"

static void say(int fd, const char *words, size_t size)
{
	assert_int_equal(write(fd, words, size), size);
}

static void expect(struct control *control, enum control_verb verb, const char *argument)
{
	struct control_command command;
	require(control_next(control, &command));
	assert_int_equal(command.verb, verb);
	assert_string_equal(command.argument, argument);
}

static void expect_silence(struct control *control)
{
	assert_false(control_next(control, &(struct control_command){ 0 }));
}

static void open_pipe(struct control *control, int ends[2])
{
	char text[32];
	require(!pipe(ends));
	snprintf(text, sizeof(text), "fd:%d", ends[0]);
	assert_ok(control_open(control, text));
}

TEST(commands_end_in_several_ways)
{
	AUTO(control_close) struct control control = { 0 };
	int ends[2];
	open_pipe(&control, ends);
	expect_silence(&control); /* though the pipe would block */
	static const char words[] = "enable\n\0disable  cycles:u\r\n\nenabled\nevlist -v\0stop";
	say(ends[1], words, sizeof(words) - 1);
	expect(&control, CONTROL_ENABLE, "");
	expect(&control, CONTROL_DISABLE, "cycles:u");
	expect(&control, CONTROL_UNKNOWN, "");
	expect(&control, CONTROL_LIST, "-v");
	expect(&control, CONTROL_STOP, "");
	control_answer(&control); /* to nobody */
	assert_int_equal(control_descriptor(&control), ends[0]);
	close(ends[1]);
	expect_silence(&control);
	assert_int_equal(control_descriptor(&control), -1);
	control_close(&control);
	assert_int_equal(close(ends[0]), 0); /* it was the caller's */
}

TEST(a_long_line_is_one_command)
{
	AUTO(control_close) struct control control = { 0 };
	int ends[2];
	open_pipe(&control, ends);
	AUTO(text_release) struct text words = { 0 };
	text_add_repeated(&words, 'x', 512);
	text_add_string(&words, "stop\nping\n");
	say(ends[1], words.data, words.len);
	expect(&control, CONTROL_UNKNOWN, "");
	expect(&control, CONTROL_PING, "");
	expect_silence(&control);
	close(ends[0]);
	close(ends[1]);
}

TEST(a_fifo_outlasts_its_writers)
{
	const char *commands = scratch_path("commands"), *answers = scratch_path("answers");
	require(!mkfifo(commands, 0600) && !mkfifo(answers, 0600));
	AUTO(text_release) struct text text = { 0 };
	text_format(&text, "fifo:%s,%s", commands, answers);
	AUTO(control_close) struct control control = { 0 };
	assert_ok(control_open(&control, text_string(&text)));
	for (int turn = 0; turn < 2; turn++) {
		expect_silence(&control);
		AUTO(fd_close) int writer = open(commands, O_WRONLY), reader = open(answers, O_RDONLY);
		say(writer, "ping\n", 5);
		expect(&control, CONTROL_PING, "");
		control_answer(&control);
		char answer[8];
		assert_int_equal(read(reader, answer, sizeof(answer)), 5);
		assert_memory_equal(answer, "ack\n", 5);
	}
}

TEST(bad_channels)
{
	AUTO(control_close) struct control control = { 0 };
	assert_int_equal(control_descriptor(&control), -1);
	expect_silence(&control);
	assert_fails(control_open(&control, "pipe:1"), "neither");
	assert_fails(control_open(&control, "fd:"), "neither");
	assert_fails(control_open(&control, "fd:0,1,2"), "neither");
	assert_fails(control_open(&control, "fd:999"), "'999' is not the number of an open descriptor");
	assert_fails(control_open(&control, "fifo:/nonesuch"), "cannot open /nonesuch");
	assert_fails(control_open(&control, "fifo:/dev/null"), "not a FIFO");
}

RUN_TESTS(CASE(commands_end_in_several_ways), CASE(a_long_line_is_one_command),
	  CASE(a_fifo_outlasts_its_writers), CASE(bad_channels))
