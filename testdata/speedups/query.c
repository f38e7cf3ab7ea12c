#include "query.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

enum {
	ROWS = 4000
};

struct node {
	long (*evaluate)(const struct node *node, const int *row);
	const struct node *left;
	const struct node *right;
	long value;
};

struct parser {
	const char *next;
	size_t node_count;
	struct node nodes[QUERY_SIZE];
};

static int table[ROWS][QUERY_COLUMNS];

static long evaluate(const struct node *node, const int *row)
{
	return node->evaluate(node, row);
}

static long constant(const struct node *node, const int *row)
{
	(void)row;
	return node->value;
}

static long column(const struct node *node, const int *row)
{
	return row[node->value];
}

static long either(const struct node *node, const int *row)
{
	return evaluate(node->left, row) || evaluate(node->right, row);
}

static long both(const struct node *node, const int *row)
{
	return evaluate(node->left, row) && evaluate(node->right, row);
}

static long equal(const struct node *node, const int *row)
{
	return evaluate(node->left, row) == evaluate(node->right, row);
}

static long less(const struct node *node, const int *row)
{
	return evaluate(node->left, row) < evaluate(node->right, row);
}

static long greater(const struct node *node, const int *row)
{
	return evaluate(node->left, row) > evaluate(node->right, row);
}

static long sum(const struct node *node, const int *row)
{
	return evaluate(node->left, row) + evaluate(node->right, row);
}

/* From the loosest to the tightest. */
static const struct {
	char sign;
	long (*evaluate)(const struct node *node, const int *row);
} operators[] = {
	{ '|', either }, { '&', both },	   { '=', equal },
	{ '<', less },	 { '>', greater }, { '+', sum },
};

static const struct node *parse(struct parser *parser, size_t level);

static const struct node *add_node(struct parser *parser, struct node node)
{
	parser->nodes[parser->node_count] = node;
	return &parser->nodes[parser->node_count++];
}

static const struct node *parse_operand(struct parser *parser)
{
	char first = *parser->next;
	if (isdigit((unsigned char)first)) {
		char *end;
		long value = strtol(parser->next, &end, 10);
		parser->next = end;
		return add_node(parser, (struct node){ .evaluate = constant, .value = value });
	}
	parser->next++;
	if (first >= 'a' && first < 'a' + QUERY_COLUMNS)
		return add_node(parser, (struct node){ .evaluate = column, .value = first - 'a' });
	const struct node *inner = first == '(' ? parse(parser, 0) : NULL;
	return inner && *parser->next++ == ')' ? inner : NULL;
}

static const struct node *parse(struct parser *parser, size_t level)
{
	if (level == sizeof(operators) / sizeof(operators[0]))
		return parse_operand(parser);
	const struct node *left = parse(parser, level + 1);
	while (left && *parser->next == operators[level].sign) {
		parser->next++;
		const struct node *right = parse(parser, level + 1);
		if (!right)
			return NULL;
		left = add_node(parser, (struct node){ operators[level].evaluate, left, right, 0 });
	}
	return left;
}

void query_fill_table(uint64_t *state)
{
	for (int row = 0; row < ROWS; row++) {
		for (int i = 0; i < QUERY_COLUMNS; i++)
			table[row][i] = (int)random_below(state, QUERY_VALUES);
	}
}

long query_count(const char *filter)
{
	struct parser parser = { .next = filter };
	const struct node *root = strlen(filter) < QUERY_SIZE ? parse(&parser, 0) : NULL;
	if (!root || *parser.next != '\0')
		return -1;
	long count = 0;
	for (int row = 0; row < ROWS; row++)
		count += evaluate(root, table[row]) != 0;
	return count;
}
