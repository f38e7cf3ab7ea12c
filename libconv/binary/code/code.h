/*
 * The instructions of a binary, decoded a piece at a time and only where they are asked about. A
 * piece is a range of a compiled function, as the debug info gives it. Other code is swept from
 * each label to the next.
 */
#ifndef CONV_BINARY_CODE_CODE_H
#define CONV_BINARY_CODE_CODE_H

#include "base/table.h"
#include "binary/code/insn_starts.h"
#include "binary/insn/insn.h"

/* Stray records fall anywhere, so what is counted this often was no accident. */
enum {
	CONV_RECURRING_COUNT = 3
};

struct conv_code_insn {
	uint64_t link_addr;
	struct conv_insn decoded;
};

struct conv_code_insns CONV_VECTOR_OF(struct conv_code_insn);

/* The instruction must have a target. */
static inline uint64_t conv_code_insn_target(const struct conv_code_insn *insn)
{
	return insn->link_addr + (uint64_t)insn->decoded.target_distance;
}

struct conv_code_piece {
	struct conv_code_insns insns;
	uint64_t start;
	uint64_t next; /* the link address at which decoding goes on */
	uint64_t end;
	size_t restarts; /* at the targets of backward branches */
};

struct conv_code_map {
	size_t thread_count; /* 0 for one per CPU */
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo; /* or NULL */
	enum conv_offset_kind offset_kind;
	/* The starts of sections, symbols and unwind entries, rising. */
	CONV_VECTOR(uint64_t) labels;
	CONV_VECTOR(uint64_t) arrivals; /* where sampled ranges start again and again, rising */
	CONV_VECTOR(struct conv_code_piece) pieces; /* those asked about so far */
	struct conv_table piece_by_start;	    /* to its place in `pieces`, plus one */
	struct conv_insn_starts insn_starts;
	CONV_VECTOR(uint64_t) unknown; /* where the decoder failed in those pieces */
	/* Where searches try first: an index in `pieces`, and one in a piece. */
	size_t latest_piece;
	size_t latest_insn;
};

/* Sets up a zeroed map. `debuginfo` may be NULL. */
struct conv_error *conv_code_map_init(struct conv_code_map *code, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts);
void conv_code_map_deinit(struct conv_code_map *code);

/* Decodes ahead, on several threads, where these hits lie or these ranges end. */
struct conv_error *conv_code_map_prepare(struct conv_code_map *code,
					 const struct conv_table_entries *counted);

/* Translates an offset of the counts. False if that is not in the binary's executable part. */
bool conv_code_map_link_addr(const struct conv_code_map *code, uint32_t offset, uint64_t *ret);

/* Whether the address is in swept code, which leaves out the linker's stubs. */
bool conv_code_map_covers(const struct conv_code_map *code, uint64_t link_addr);

bool conv_code_map_has_label(const struct conv_code_map *code, uint64_t link_addr);

/* The first instruction that starts in [start, end), or NULL. It lives as long as the map. */
struct conv_error *conv_code_map_next(struct conv_code_map *code, uint64_t start, uint64_t end,
				      const struct conv_code_insn **ret);

/* The instruction that holds the byte at the address, or NULL. */
struct conv_error *conv_code_map_insn_over(struct conv_code_map *code, uint64_t link_addr,
					   const struct conv_code_insn **ret);

/* Whether an instruction starts at the address. */
struct conv_error *conv_code_map_has_insn(struct conv_code_map *code, uint64_t link_addr,
					  bool *ret);

/* An indirect jump cannot fall through either, but llvm-profgen lets a run cross it. */
static inline bool conv_is_barrier(enum conv_insn_kind kind)
{
	return kind == CONV_INSN_CALL || kind == CONV_INSN_RETURN || kind == CONV_INSN_DIRECT_JUMP;
}

/* No instruction that starts in [start, end) is a barrier. */
struct conv_clear_stretch {
	uint64_t start;
	uint64_t end;
};

/* For ranges that come by rising start, keeping `clear` visits each instruction about once. */
struct conv_error *conv_code_find_barrier(struct conv_code_map *code,
					  struct conv_clear_stretch *clear, uint64_t first,
					  uint64_t last, bool *found);

#endif
