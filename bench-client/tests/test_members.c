/* Pool membership in a synthetic topology, whose device names do not exist. */
#include "core/timings.h"
#include "topology/members.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void test_unreadable_device_of_vdev_size_is_reported(void **)
{
	struct topology_node large = { .name = "missing0",
				       .kind = NODE_DISK,
				       .is_listed = true,
				       .size_bytes = 64 * MIB,
				       .disk = &large };
	struct topology_node small = { .name = "missing1",
				       .kind = NODE_DISK,
				       .is_listed = true,
				       .size_bytes = 8 * MIB,
				       .disk = &small };
	const struct topology topology = { .nodes = { (struct topology_node *[]){ &large, &small },
						      2 } };
	struct node_list members = {}, unread = {};
	struct error error;
	assert_int_equal(topology_find_members(&topology, "tank", &members, &unread, &error),
			 -ESRCH);
	assert_int_equal(members.count, 0);
	assert_int_equal(unread.count, 1);
	assert_ptr_equal(unread.items[0], &large);
	free(unread.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_unreadable_device_of_vdev_size_is_reported),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
