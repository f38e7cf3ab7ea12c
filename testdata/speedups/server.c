/*
 * Usage: server SEED CONNECTIONS. A server that forks a worker for each connection, and its client.
 * Each connection is a pair of Unix sockets, so nothing else can reach it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "query.h"
#include "random.h"

enum {
	REQUESTS_PER_CONNECTION = 100
};

static void serve(int connection)
{
	static long counts[REQUESTS_PER_CONNECTION];
	char filter[QUERY_SIZE + 1] = "";
	size_t served = 0;
	while (served < REQUESTS_PER_CONNECTION && read(connection, filter, QUERY_SIZE) > 0)
		counts[served++] = query_count(filter);
	if (write(connection, counts, served * sizeof(counts[0])) < 0)
		err(1, "cannot reply");
}

static void send_request(int connection, uint64_t *state)
{
	char columns[4];
	unsigned int values[3];
	for (int i = 0; i < 4; i++)
		columns[i] = (char)('a' + random_below(state, QUERY_COLUMNS));
	for (int i = 0; i < 3; i++)
		values[i] = random_below(state, QUERY_VALUES);

	char filter[QUERY_SIZE] = "";
	snprintf(filter, sizeof(filter),
		 random_below(state, 4) ? "%c=%u|%c=%u|%c+%c<%u" : "%c>%u&(%c=%u|%c+%c>%u)",
		 columns[0], values[0], columns[1], values[1], columns[2], columns[3], values[2]);
	if (write(connection, filter, sizeof(filter)) < 0)
		err(1, "cannot send");
}

/* Sends all requests before it reads the replies. Returns their sum. */
static long ask(int connection, uint64_t *state)
{
	for (int i = 0; i < REQUESTS_PER_CONNECTION; i++)
		send_request(connection, state);
	long counts[REQUESTS_PER_CONNECTION];
	if (read(connection, counts, sizeof(counts)) != sizeof(counts))
		errx(1, "replies are missing");
	long total = 0;
	for (int i = 0; i < REQUESTS_PER_CONNECTION; i++)
		total += counts[i];
	return total;
}

static long run_connection(uint64_t *state)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
		err(1, "cannot connect");
	pid_t worker = fork();
	if (worker < 0)
		err(1, "cannot fork");
	if (worker == 0) {
		close(ends[0]);
		serve(ends[1]);
		exit(0);
	}
	close(ends[1]);
	long total = ask(ends[0], state);
	close(ends[0]);
	waitpid(worker, NULL, 0);
	return total;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: server SEED CONNECTIONS");
	uint64_t state = strtoul(argv[1], NULL, 10);
	query_fill_table(&state);
	long total = 0;
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		total += run_connection(&state);
	printf("%ld rows matched\n", total);
	return 0;
}
