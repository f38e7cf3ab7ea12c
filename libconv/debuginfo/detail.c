#include "debuginfo/detail.h"

#include "debuginfo/internal.h"

#include <dwarf.h>

/* A smaller unit may well have no line that needs a discriminator. */
enum {
	ROWS_TO_EXPECT_DISCRIMINATOR = 32
};

/* Assembly has no functions to describe, and a skeleton lacks them only if its .dwo is lost. */
static bool should_describe_functions(struct conv_dwarf_unit *unit)
{
	uint8_t type;
	if (dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler)
		return false;
	return unit->scopes.count > 0 ||
	       (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
		type == DW_UT_compile);
}

static bool has_declaration_lines(const struct conv_dwarf_unit *unit)
{
	conv_vector_for_each(scope, &unit->scopes) {
		if (scope->caller == CONV_NO_SCOPE && scope->declaration_line != 0)
			return true;
	}
	return false;
}

/* A skeleton leaves its producer to the .dwo file. */
static Dwarf_Die *root_of(struct conv_dwarf_unit *unit)
{
	return unit->split && !unit->split_failure ? &unit->split->root : &unit->die;
}

static const char *producer_of(struct conv_dwarf_unit *unit)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr(root_of(unit), DW_AT_producer, &attribute));
	return text ? text : "";
}

struct conv_producer conv_unit_producer(const struct conv_debuginfo *debuginfo,
					struct conv_dwarf_unit *unit)
{
	if (dwarf_srclang(root_of(unit)) == DW_LANG_Mips_Assembler)
		return (struct conv_producer){ .kind = CONV_PRODUCER_ASSEMBLER };
	return conv_producer_named(debuginfo->image, producer_of(unit));
}

static bool lacks_discriminators(const struct conv_dwarf_unit *unit)
{
	conv_vector_for_each(row, &unit->lines.rows) {
		if (row->discriminator != 0)
			return false;
	}
	return unit->lines.rows.count >= ROWS_TO_EXPECT_DISCRIMINATOR;
}

static enum conv_detail judge(struct conv_dwarf_unit *unit)
{
	if (unit->is_lost)
		return CONV_DETAIL_ENOUGH;
	if (should_describe_functions(unit) && !has_declaration_lines(unit))
		return CONV_DETAIL_LINES_ONLY;
	const char *producer = producer_of(unit);
	if (strstr(producer, "clang version") && lacks_discriminators(unit))
		return CONV_DETAIL_NO_DISCRIMINATORS;
	/* gcc lists its flags, and a later -g overrides -g1. */
	const char *level = strstr(producer, " -g1 ");
	if (conv_starts_with(producer, "GNU C++") && level && !strstr(level, " -g "))
		return CONV_DETAIL_GCC_MINIMAL;
	return CONV_DETAIL_ENOUGH;
}

struct conv_error *conv_debuginfo_detail_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					    struct conv_table *verdicts, enum conv_detail *ret)
{
	*ret = CONV_DETAIL_ENOUGH;
	const struct conv_span *span = conv_spans_find(&debuginfo->frame_units, link_addr);
	if (!span)
		return NULL;
	uint64_t remembered = conv_table_get(verdicts, span->owner);
	if (remembered > 0) {
		*ret = (enum conv_detail)(remembered - 1);
		return NULL;
	}
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	CONV_TRY(conv_unit_map(debuginfo, unit));
	*ret = judge(unit);
	return conv_table_set(verdicts, span->owner, *ret + 1) ? NULL : conv_error_no_memory();
}

/*
 * LLVM's plain discriminators start with a prefix code, in which these values cannot occur. In
 * flow-sensitive ones they are the first of a line, and those that only a late pass gave.
 */
static bool must_be_flow_sensitive(uint32_t discriminator)
{
	return discriminator == 1 || (discriminator != 0 && discriminator % 128 == 0);
}

bool conv_debuginfo_is_flow_sensitive(const struct conv_debuginfo *debuginfo)
{
	if (conv_image_is_flow_sensitive(debuginfo->image))
		return true;
	conv_vector_for_each(unit, &debuginfo->units) {
		if (!conv_producer_is_llvm(unit->producer) || unit->is_lost)
			continue;
		conv_vector_for_each(row, &unit->lines.rows) {
			if (must_be_flow_sensitive(row->discriminator))
				return true;
		}
	}
	return false;
}

struct conv_error *conv_debuginfo_producer_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					      const char **ret)
{
	*ret = "";
	const struct conv_span *span = conv_spans_find(&debuginfo->frame_units, link_addr);
	if (!span)
		return NULL;
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	CONV_TRY(conv_unit_map(debuginfo, unit));
	*ret = producer_of(unit);
	return NULL;
}

struct conv_error *conv_debuginfo_next_row(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					   uint64_t *ret)
{
	*ret = UINT64_MAX;
	const struct conv_span *span = conv_spans_find(&debuginfo->frame_units, link_addr);
	if (!span)
		return NULL;
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	CONV_TRY(conv_unit_map(debuginfo, unit));
	uint64_t end;
	const struct conv_line_row *row = conv_line_table_find(&unit->lines, link_addr, &end);
	if (row && row < conv_vector_last(&unit->lines.rows) && row[1].link_addr > link_addr)
		*ret = row[1].link_addr;
	return NULL;
}
