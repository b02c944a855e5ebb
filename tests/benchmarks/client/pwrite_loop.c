/* The upper bound on the request rate: one pass of direct writes and a flush. Prints the rate.
 *
 * Usage: pwrite_loop DEVICE BASE SIZE COUNT
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	long base = atol(argv[2]), size = atol(argv[3]), count = atol(argv[4]);
	int fd = open(argv[1], O_WRONLY | O_DIRECT | O_EXCL);
	void *data = memset(aligned_alloc(4096, size), 1, size);
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long n = 0; n < count; n++)
		if (pwrite(fd, data, size, base + 4 * n * size) != size)
			return 1;
	if (fdatasync(fd))
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n", count / (end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9));
	return 0;
}
