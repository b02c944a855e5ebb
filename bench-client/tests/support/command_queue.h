/* command_queue.h: the commands that a simulated drive has accepted and not yet completed. It
 * serves as many reads at once as the drive has channels, and lets the medium select the next one.
 * Writes and flushes start in order of arrival. Times are in microseconds. */
#pragma once
#include "tests/support/drive_model.h"

constexpr size_t MAX_COMMANDS = 256;

enum command_kind : char {
	COMMAND_READ = 'R',
	COMMAND_WRITE = 'W',
	COMMAND_FLUSH = 'F',
};

struct drive_command {
	enum command_kind kind;
	uint64_t offset, size;
	void *tag; /* the caller's own */
	/* The queue sets the rest. */
	double arrival_us, ready_us; /* ready_us is infinite until the command starts */
	bool has_failed;
};

/* Set `model`, and zero the rest. */
struct command_queue {
	struct drive_model *model;
	struct drive_command commands[MAX_COMMANDS]; /* oldest first */
	size_t count, active_read_count;
	double write_ready_us; /* of the latest write or flush */
};

/* The queue must not be full. `data` is for a write, and is not kept. */
void command_queue_push(struct command_queue *queue, double now_us, struct drive_command command,
			const void *data);
/* Returns when the next command completes, or infinity if the queue is empty. */
[[nodiscard]] double command_queue_get_ready_us(const struct command_queue *queue);
/* Removes that command. The queue must not be empty. */
[[nodiscard]] struct drive_command command_queue_pop(struct command_queue *queue);
