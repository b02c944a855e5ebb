#include "tests/support/command_queue.h"

#include <math.h>
#include <string.h>

/* As a drive's firmware does, so that reordering starves no read. */
constexpr double MAX_READ_WAIT_US = 1e6;

static void set_result(struct drive_command *command, double now_us, double ready_us)
{
	command->has_failed = ready_us == DRIVE_FAILED;
	command->ready_us = command->has_failed ? now_us : ready_us;
}

/* Starts one waiting read, if there is one and a channel is free. */
static void start_next_read(struct command_queue *queue, double now_us)
{
	struct drive_command *waiting[MAX_COMMANDS];
	uint64_t offsets[MAX_COMMANDS];
	size_t count = 0;
	if (queue->active_read_count >= drive_model_get_channel_count(queue->model))
		return;
	for (struct drive_command *command = queue->commands;
	     command < queue->commands + queue->count; command++)
		if (isinf(command->ready_us)) {
			offsets[count] = command->offset;
			waiting[count++] = command;
		}
	if (!count)
		return;
	size_t index = drive_model_select_read(queue->model, now_us, offsets, count);
	struct drive_command *read =
		waiting[now_us - waiting[0]->arrival_us > MAX_READ_WAIT_US ? 0 : index];
	now_us = fmax(now_us, read->arrival_us);
	set_result(read, now_us, drive_model_read(queue->model, now_us, read->offset, read->size));
	queue->active_read_count++;
}

void command_queue_push(struct command_queue *queue, double now_us, struct drive_command command,
			const void *data)
{
	command.arrival_us = now_us;
	command.ready_us = INFINITY;
	if (command.kind != COMMAND_READ) {
		now_us = fmax(now_us, queue->write_ready_us);
		set_result(&command, now_us,
			   command.kind == COMMAND_FLUSH
				   ? drive_model_flush(queue->model, now_us)
				   : drive_model_write(queue->model, now_us, data, command.offset,
						       command.size));
		queue->write_ready_us = command.ready_us;
	}
	queue->commands[queue->count++] = command;
	if (command.kind == COMMAND_READ)
		start_next_read(queue, now_us);
}

static size_t find_earliest_index(const struct command_queue *queue)
{
	size_t earliest = 0;
	for (size_t i = 1; i < queue->count; i++)
		if (queue->commands[i].ready_us < queue->commands[earliest].ready_us)
			earliest = i;
	return earliest;
}

double command_queue_get_ready_us(const struct command_queue *queue)
{
	return queue->count ? queue->commands[find_earliest_index(queue)].ready_us : INFINITY;
}

struct drive_command command_queue_pop(struct command_queue *queue)
{
	size_t index = find_earliest_index(queue);
	struct drive_command command = queue->commands[index];
	memmove(&queue->commands[index], &queue->commands[index + 1],
		(--queue->count - index) * sizeof command);
	if (command.kind == COMMAND_READ) {
		queue->active_read_count--;
		start_next_read(queue, command.ready_us);
	}
	return command;
}
