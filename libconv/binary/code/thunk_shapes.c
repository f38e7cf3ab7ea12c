/* Tells a thunk from a function that only passes a call on, which has a profile of its own. */
#include "binary/code/thunk_shapes.h"
#include "binary/code/fit.h"

/* The longest veneers load their destination 16 bits at a time. */
enum {
	PLAIN_INSNS_MAX = 5
};

/* The first branch from the address on, which is moved to it. It is invalid if none is near. */
static struct conv_insn next_branch(const struct conv_image *image, uint64_t *link_addr)
{
	for (size_t i = 0; i <= PLAIN_INSNS_MAX; i++) {
		struct conv_insn insn = conv_insn_at(image, *link_addr);
		if (insn.kind != CONV_INSN_PLAIN)
			return insn;
		*link_addr += insn.length;
	}
	return (struct conv_insn){ .kind = CONV_INSN_INVALID };
}

static bool is_retpoline_call(struct conv_insn insn, uint64_t lead)
{
	if (insn.kind != CONV_INSN_CALL)
		return false;
	if (lead > 0)
		return lead <= CONV_DEPTH_SHIFT_MAX &&
		       insn.target_distance == CONV_DEPTH_CALL_DISTANCE;
	return insn.target_distance > insn.length &&
	       insn.target_distance <= CONV_RETPOLINE_CALL_MAX;
}

static struct conv_thunk shape_at(const struct conv_image *image, uint64_t start)
{
	struct conv_thunk thunk = { .start = start, .exit = start, .branch_count = 1 };
	struct conv_insn insn = next_branch(image, &thunk.exit);
	if (insn.kind == CONV_INSN_DIRECT_JUMP) {
		thunk.kind = CONV_THUNK_DIRECT;
		thunk.destination = thunk.exit + (uint64_t)insn.target_distance;
	} else if (insn.kind == CONV_INSN_INDIRECT_JUMP) {
		thunk.kind = CONV_THUNK_INDIRECT;
	} else if (insn.kind == CONV_INSN_RETURN && thunk.exit == start) {
		thunk.kind = CONV_THUNK_RETURN;
	} else if (is_retpoline_call(insn, thunk.exit - start)) {
		/* One instruction replaces the return address, or else drops it. */
		uint64_t store = thunk.exit + (uint64_t)insn.target_distance;
		uint8_t length = conv_insn_at(image, store).length;
		thunk.exit = store + length;
		thunk.branch_count = 2;
		enum conv_insn_kind last = conv_insn_at(image, thunk.exit).kind;
		if (last == CONV_INSN_RETURN || last == CONV_INSN_DIRECT_JUMP)
			thunk.kind = length == CONV_RETPOLINE_STORE_SIZE ? CONV_THUNK_INDIRECT
									 : CONV_THUNK_RETURN;
	}
	return thunk;
}

bool conv_opens_retpoline(const struct conv_image *image, uint64_t link_addr)
{
	struct conv_thunk shape = shape_at(image, link_addr);
	return shape.kind != CONV_THUNK_NONE && shape.branch_count == 2 &&
	       conv_insn_at(image, link_addr).kind == CONV_INSN_CALL;
}

/* Linux picks among these at boot. They have many shapes, and some lead to another. */
static bool is_linux_return_thunk(const char *name)
{
	static const char *const names[] = {
		"__x86_return_thunk",	   "__x86_return_skl",	  "__ret",
		"retbleed_return_thunk",   "srso_return_thunk",	  "srso_safe_ret",
		"srso_alias_return_thunk", "srso_alias_safe_ret", "srso_safe_ret_alias",
		"call_depth_return_thunk", "its_return_thunk",
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(names); i++) {
		if (strcmp(name, names[i]) == 0)
			return true;
	}
	return false;
}

static struct conv_thunk return_thunk_at(const struct conv_image *image, uint64_t start)
{
	struct conv_thunk thunk = {
		.start = start, .exit = start, .kind = CONV_THUNK_RETURN, .branch_count = 1
	};
	struct conv_insn insn = next_branch(image, &thunk.exit);
	/* The one that tracks the depth of calls branches off to refill the return predictor. */
	if (insn.kind == CONV_INSN_CONDITIONAL_JUMP)
		thunk.exit += insn.length;
	return thunk;
}

static bool speaks_of_thunk(const char *name)
{
	static const char *const words[] = {
		"thunk", "Thunk", "veneer", "retpoline", "__SCT__", "__call_indirect", ".cfi_jt",
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(words); i++) {
		if (strstr(name, words[i]))
			return true;
	}
	return false;
}

/* A function of the program's own cannot be called so. */
static bool is_reserved(const char *name)
{
	return conv_starts_with(name, "__") || conv_ends_with(name, ".cfi_jt") ||
	       conv_ends_with(name, "$thunk");
}

/* An entry of a jump table takes its function's name, and the body gets a suffix. */
static bool enters_checked_body(const struct conv_image *image, const char *name,
				const struct conv_thunk *thunk)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	for (size_t i = conv_image_symbol_from(image, thunk->destination);
	     i < symbols->count && symbols->items[i].link_addr == thunk->destination; i++) {
		const char *body = symbols->items[i].name;
		if (conv_starts_with(body, name) && strcmp(body + strlen(name), ".cfi") == 0)
			return true;
	}
	return false;
}

/* Symbols may have been discarded, which leaves code outside all functions to be judged by form. */
static struct conv_error *is_nameless_thunk(const struct conv_image *image,
					    struct conv_debuginfo *debuginfo,
					    const struct conv_thunk *shape, bool *ret)
{
	*ret = false;
	if (conv_insn_at(image, shape->start).is_padding)
		return NULL;
	if (shape->kind != CONV_THUNK_DIRECT) {
		*ret = shape->kind == CONV_THUNK_INDIRECT &&
		       conv_image_machine(image) == CONV_MACHINE_AARCH64;
		return NULL;
	}
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(debuginfo, shape->destination, &range));
	*ret = range && range->start == shape->destination;
	return NULL;
}

/*
 * For -mharden-sls=blr, gcc puts stubs at the end of the function that calls them. A tail call may
 * have the same move and jump, but is not called.
 */
static struct conv_thunk local_stub_at(const struct conv_image *image,
				       const struct conv_function_range *range, uint64_t start)
{
	enum {
		INSN_SIZE = 4
	};
	if (conv_image_machine(image) != CONV_MACHINE_AARCH64 ||
	    conv_insn_at(image, start + INSN_SIZE).kind != CONV_INSN_INDIRECT_JUMP)
		return (struct conv_thunk){ 0 };
	for (uint64_t site = range->start; site < start; site += INSN_SIZE) {
		struct conv_insn insn = conv_insn_at(image, site);
		if (insn.kind == CONV_INSN_CALL && insn.has_target &&
		    conv_insn_can_reach(insn, site, start))
			return shape_at(image, start);
	}
	return (struct conv_thunk){ 0 };
}

struct conv_error *conv_thunk_at(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				 uint64_t link_addr, struct conv_thunk *ret)
{
	*ret = (struct conv_thunk){ 0 };
	const struct conv_function_range *range = NULL;
	if (debuginfo)
		CONV_TRY(conv_debuginfo_range_at(debuginfo, link_addr, &range));
	const struct conv_symbols *symbols = conv_image_symbols(image);
	size_t first = conv_image_symbol_from(image, link_addr);
	bool has_symbol = first < symbols->count && symbols->items[first].link_addr == link_addr;
	if (!has_symbol && range)
		*ret = local_stub_at(image, range, link_addr);
	if (!has_symbol && (range || !debuginfo))
		return NULL;

	struct conv_thunk shape = shape_at(image, link_addr);
	/* gcc's own return thunk has the kernel's name, and the shape of a retpoline. */
	bool is_retpoline = shape.kind != CONV_THUNK_NONE && shape.branch_count == 2;
	for (size_t i = first; i < symbols->count && symbols->items[i].link_addr == link_addr;
	     i++) {
		if (!is_retpoline && is_linux_return_thunk(symbols->items[i].name)) {
			*ret = return_thunk_at(image, link_addr);
			return NULL;
		}
	}
	if (shape.kind == CONV_THUNK_NONE)
		return NULL;
	bool is_thunk = !range && is_retpoline;
	if (!is_thunk && !has_symbol)
		CONV_TRY(is_nameless_thunk(image, debuginfo, &shape, &is_thunk));
	for (size_t i = first; i < symbols->count && symbols->items[i].link_addr == link_addr;
	     i++) {
		const char *name = symbols->items[i].name;
		is_thunk |= (speaks_of_thunk(name) && (!range || is_reserved(name))) ||
			    enters_checked_body(image, name, &shape);
		if (conv_ends_with(name, "return_thunk"))
			shape.kind = CONV_THUNK_RETURN;
	}
	if (is_thunk)
		*ret = shape;
	return NULL;
}
