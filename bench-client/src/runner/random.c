#include "runner/random.h"

uint64_t random_next(uint64_t *state)
{
	uint64_t number = *state += UINT64_C(0x9e3779b97f4a7c15);
	number = (number ^ number >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	number = (number ^ number >> 27) * UINT64_C(0x94d049bb133111eb);
	return number ^ number >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return limit ? random_next(state) % limit : 0;
}

void random_permute(uint64_t *state, size_t *order, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t other = random_below(state, i + 1);
		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
}
