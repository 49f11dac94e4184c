#include "base/conveyor.h"

#include <pthread.h>

struct conveyor {
	pthread_mutex_t lock;
	pthread_cond_t sent, returned;
	struct parcel *full, **full_end, *empty;
	size_t size, weight, most_weight;
	unsigned unmade, away;
	bool closed;
	void (*release)(struct parcel *);
};

struct conveyor *conveyor_new(size_t size, unsigned limit, void (*release)(struct parcel *))
{
	struct conveyor *conveyor = malloc(sizeof(*conveyor));
	if (conveyor)
		*conveyor = (struct conveyor){
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.sent = PTHREAD_COND_INITIALIZER,
			.returned = PTHREAD_COND_INITIALIZER,
			.full_end = &conveyor->full,
			.size = size,
			.most_weight = SIZE_MAX,
			.unmade = limit,
			.release = release,
		};
	return conveyor;
}

void conveyor_limit_weight(struct conveyor *conveyor, size_t most)
{
	conveyor->most_weight = most;
}

void conveyor_free(struct conveyor *conveyor)
{
	if (!conveyor)
		return;
	*conveyor->full_end = conveyor->empty;
	for (struct parcel *parcel = conveyor->full, *next; parcel; parcel = next) {
		next = parcel->next;
		conveyor->release(parcel);
		free(parcel);
	}
	free(conveyor);
}

static bool is_overloaded(const struct conveyor *conveyor)
{
	return conveyor->weight > conveyor->most_weight;
}

static bool holds_back(const struct conveyor *conveyor)
{
	return (!conveyor->empty && !conveyor->unmade) || is_overloaded(conveyor);
}

struct parcel *conveyor_take_empty(struct conveyor *conveyor)
{
	struct parcel *parcel = NULL;
	pthread_mutex_lock(&conveyor->lock);
	while (!conveyor->closed && holds_back(conveyor))
		pthread_cond_wait(&conveyor->returned, &conveyor->lock);
	if (!conveyor->closed && conveyor->empty) {
		parcel = conveyor->empty;
		conveyor->empty = parcel->next;
	} else if (!conveyor->closed) {
		parcel = calloc(1, conveyor->size);
		conveyor->unmade--;
	}
	pthread_mutex_unlock(&conveyor->lock);
	return parcel;
}

void conveyor_send(struct conveyor *conveyor, struct parcel *parcel)
{
	parcel->next = NULL;
	pthread_mutex_lock(&conveyor->lock);
	*conveyor->full_end = parcel;
	conveyor->full_end = &parcel->next;
	conveyor->away++;
	conveyor->weight += parcel->weight;
	pthread_mutex_unlock(&conveyor->lock);
	pthread_cond_signal(&conveyor->sent);
}

void conveyor_await_all(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	while (conveyor->away && !conveyor->closed)
		pthread_cond_wait(&conveyor->returned, &conveyor->lock);
	pthread_mutex_unlock(&conveyor->lock);
}

struct parcel *conveyor_receive(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	while (!conveyor->full && !conveyor->closed)
		pthread_cond_wait(&conveyor->sent, &conveyor->lock);
	struct parcel *parcel = conveyor->full;
	if (parcel) {
		if (is_overloaded(conveyor))
			pthread_cond_signal(&conveyor->returned);
		conveyor->weight -= parcel->weight;
		conveyor->full = parcel->next;
		if (!conveyor->full)
			conveyor->full_end = &conveyor->full;
	}
	pthread_mutex_unlock(&conveyor->lock);
	return parcel;
}

static const struct parcel *waiting_at(const struct conveyor *conveyor, unsigned index)
{
	const struct parcel *parcel = conveyor->full;
	while (parcel && index--)
		parcel = parcel->next;
	return parcel;
}

const struct parcel *conveyor_peek(struct conveyor *conveyor, unsigned skipped)
{
	const struct parcel *parcel;
	pthread_mutex_lock(&conveyor->lock);
	while (!(parcel = waiting_at(conveyor, skipped)) && !conveyor->closed && !holds_back(conveyor))
		pthread_cond_wait(&conveyor->sent, &conveyor->lock);
	pthread_mutex_unlock(&conveyor->lock);
	return parcel;
}

unsigned conveyor_away(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	unsigned away = conveyor->away;
	pthread_mutex_unlock(&conveyor->lock);
	return away;
}

void conveyor_return(struct conveyor *conveyor, struct parcel *parcel)
{
	pthread_mutex_lock(&conveyor->lock);
	parcel->next = conveyor->empty;
	conveyor->empty = parcel;
	conveyor->away--;
	pthread_mutex_unlock(&conveyor->lock);
	pthread_cond_signal(&conveyor->returned);
}

void conveyor_close(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	conveyor->closed = true;
	pthread_mutex_unlock(&conveyor->lock);
	pthread_cond_broadcast(&conveyor->sent);
	pthread_cond_broadcast(&conveyor->returned);
}
