/* A simulated drive, served as one FUSE file: MOUNT/disk. Data goes to the image unchanged; only
 * the time that each request takes is modelled. One thread accepts requests into the drive's
 * command queue, and replies to each when the model completes it.
 *
 * Usage: fuse_drive IMAGE MOUNT TRACE 'name=value ...'
 */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/command_queue.h"

constexpr fuse_ino_t DISK_INODE = FUSE_ROOT_ID + 1;

static int image_fd, trace_fd;
static off_t capacity_bytes;
static struct command_queue queue;

/* The tag of a command. */
struct pending_reply {
	fuse_req_t request;
	ssize_t result; /* the bytes transferred, or a negative errno */
	char data[];	/* of a read */
};

static double get_time_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* Transfers the data at once, so that the time for that overlaps the modelled time. */
static void accept_command(fuse_req_t request, enum command_kind kind, off_t offset, size_t size,
			   const char *data)
{
	struct pending_reply *reply = malloc(sizeof *reply + (kind == COMMAND_READ ? size : 0));
	if (!reply) {
		fuse_reply_err(request, ENOMEM);
		return;
	}
	*reply = (struct pending_reply){ .request = request };
	struct drive_command command = {
		.kind = kind, .offset = offset, .size = size, .tag = reply
	};
	command_queue_push(&queue, get_time_us(), command, data);
	if (queue.commands[queue.count - 1].has_failed)
		return;
	dprintf(trace_fd, "%c %jd %zu\n", kind, (intmax_t)offset, size);
	if (kind != COMMAND_FLUSH)
		reply->result = kind == COMMAND_READ ? pread(image_fd, reply->data, size, offset)
						     : pwrite(image_fd, data, size, offset);
	if (reply->result < 0)
		reply->result = -errno;
}

static void complete_command(struct drive_command command)
{
	struct pending_reply *reply = command.tag;
	ssize_t result = command.has_failed ? -EIO : reply->result;
	if (result < 0 || command.kind == COMMAND_FLUSH)
		fuse_reply_err(reply->request, (int)-result);
	else if (command.kind == COMMAND_READ)
		fuse_reply_buf(reply->request, reply->data, result);
	else
		fuse_reply_write(reply->request, result);
	free(reply);
}

static void read_disk(fuse_req_t request, fuse_ino_t, size_t size, off_t offset,
		      struct fuse_file_info *)
{
	accept_command(request, COMMAND_READ, offset, size, nullptr);
}

static void write_disk(fuse_req_t request, fuse_ino_t, const char *data, size_t size, off_t offset,
		       struct fuse_file_info *)
{
	accept_command(request, COMMAND_WRITE, offset, size, data);
}

static void flush_disk(fuse_req_t request, fuse_ino_t, int, struct fuse_file_info *)
{
	accept_command(request, COMMAND_FLUSH, 0, 0, nullptr);
}

static void open_disk(fuse_req_t request, fuse_ino_t, struct fuse_file_info *file)
{
	file->direct_io = 1;
	fuse_reply_open(request, file);
}

static struct stat get_inode_status(fuse_ino_t inode)
{
	if (inode == FUSE_ROOT_ID)
		return (struct stat){ .st_ino = inode, .st_mode = S_IFDIR | 0700, .st_nlink = 2 };
	return (struct stat){
		.st_ino = inode, .st_mode = S_IFREG | 0600, .st_nlink = 1, .st_size = capacity_bytes
	};
}

static void get_attributes(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *)
{
	struct stat status = get_inode_status(inode);
	fuse_reply_attr(request, &status, 1);
}

static void look_up_name(fuse_req_t request, fuse_ino_t, const char *name)
{
	struct fuse_entry_param entry = { .ino = DISK_INODE, .attr = get_inode_status(DISK_INODE) };
	if (strcmp(name, "disk") == 0)
		fuse_reply_entry(request, &entry);
	else
		fuse_reply_err(request, ENOENT);
}

/* By default the kernel sends at most 12 asynchronous requests at once. */
static void configure_connection(void *, struct fuse_conn_info *connection)
{
	connection->max_background = connection->congestion_threshold = MAX_COMMANDS / 2;
}

static void serve_until_unmounted(struct fuse_session *session)
{
	static struct fuse_buf buffer; /* libfuse allocates its memory */
	while (!fuse_session_exited(session)) {
		double delay_us = fmin(command_queue_get_ready_us(&queue) - get_time_us(), 1e6);
		if (delay_us <= 0) {
			complete_command(command_queue_pop(&queue));
			continue;
		}
		struct timespec timeout = { (time_t)(delay_us / 1e6),
					    (long)(fmod(delay_us, 1e6) * 1e3) };
		struct pollfd device = { .fd = fuse_session_fd(session), .events = POLLIN };
		if (ppoll(&device, queue.count < MAX_COMMANDS, &timeout, nullptr) > 0 &&
		    fuse_session_receive_buf(session, &buffer) > 0)
			fuse_session_process_buf(session, &buffer);
	}
}

int main(int argc, char **argv)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = configure_connection,
		.lookup = look_up_name,
		.getattr = get_attributes,
		.open = open_disk,
		.read = read_disk,
		.write = write_disk,
		.fsync = flush_disk,
	};
	struct drive_parameters parameters;
	if (argc != 5 || !drive_parameters_parse(argv[4], &parameters)) {
		fputs("fuse_drive: a parameter is unknown or out of range\n", stderr);
		return 2;
	}
	image_fd = open(argv[1], O_RDWR);
	trace_fd = open(argv[3], O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (image_fd >= 0 && trace_fd >= 0) {
		capacity_bytes = lseek(image_fd, 0, SEEK_END);
		queue.model = drive_model_new(&parameters, capacity_bytes);
	}
	if (!queue.model) {
		perror("fuse_drive");
		return 1;
	}
	struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof operations, nullptr);
	if (!session || fuse_set_signal_handlers(session) || fuse_session_mount(session, argv[2]))
		return 1;
	prctl(PR_SET_TIMERSLACK, 1);
	serve_until_unmounted(session);
	fuse_session_unmount(session);
	return 0;
}
