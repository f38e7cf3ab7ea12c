#include "binary/placement.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/code/fit.h"

enum {
	/* Addresses and offsets agree modulo a page, so code moves by whole ones. */
	PAGE_SIZE_MIN = 4 << 10,
	PAGE_SIZE_MAX = 64 << 10,
	HUGE_PAGE_SIZE = 2 << 20,
};

/* The witnesses that must confirm a place, for code that no name or build id vouches for. */
enum {
	CONFIRMATIONS_WHERE_EXPECTED = 1,
	CONFIRMATIONS_IN_ANY_FILE = 3,
	CONFIRMATIONS_AFTER_SEARCH = 8,
};

static const struct conv_extent everywhere = { 0, CONV_OFFSET_EXTERNAL };

static struct conv_extent extent_of_code(const struct conv_image *image, uint64_t page_size)
{
	const struct conv_code_segments *segments = conv_image_code_segments(image);
	const struct conv_code_segment *last = conv_vector_last(segments);
	return (struct conv_extent){ segments->items[0].file_offset & -page_size,
				     (last->file_offset + last->size + page_size - 1) &
					     -page_size };
}

static bool distance_by_address(const struct conv_image *image, const struct conv_mapped_code *code,
				int64_t *ret)
{
	if (code->fixed_addr == 0 || !conv_image_has_fixed_addresses(image))
		return false;
	uint64_t end = conv_saturating_add(code->fixed_addr, code->mapped.end - code->mapped.start);
	conv_vector_for_each(segment, conv_image_code_segments(image)) {
		if (segment->link_addr < end &&
		    code->fixed_addr < segment->link_addr + segment->size) {
			*ret = (int64_t)(segment->file_offset - segment->link_addr +
					 code->fixed_addr - code->mapped.start);
			return true;
		}
	}
	return false;
}

static bool distance_by_size(const struct conv_image *image, struct conv_extent mapped,
			     int64_t *ret)
{
	for (uint64_t page_size = PAGE_SIZE_MIN; page_size <= PAGE_SIZE_MAX; page_size *= 4) {
		struct conv_extent own = extent_of_code(image, page_size);
		if (own.end - own.start == mapped.end - mapped.start) {
			*ret = (int64_t)(own.start - mapped.start);
			return true;
		}
	}
	return false;
}

bool conv_distance_by_mapping(const struct conv_image *image, const struct conv_mapped_code *code,
			      int64_t *ret)
{
	*ret = 0;
	return conv_image_kind(image) == CONV_IMAGE_PROGRAM &&
	       !conv_extent_is_empty(code->mapped) &&
	       (distance_by_address(image, code, ret) ||
		distance_by_size(image, code->mapped, ret));
}

static bool is_container(const char *path)
{
	return conv_path_is_archive(path) || conv_path_is_memfd(path) ||
	       strcmp(path, CONV_ANONYMOUS_PATH) == 0;
}

bool conv_may_hide_binary(const struct conv_image *image, const struct conv_module_identity *module)
{
	if (conv_image_kind(image) != CONV_IMAGE_PROGRAM || module->build_id.size > 0 ||
	    conv_extent_is_empty(module->code.mapped))
		return false;
	/* A file that holds the code at its usual offsets is a program, and goes by its name. */
	int64_t distance = 0;
	return is_container(module->path) ||
	       (distance_by_size(image, module->code.mapped, &distance) && distance < 0);
}

enum comparison {
	NOT_ON_DISK,
	DIFFERENT,
	EQUAL
};

static bool file_holds(int descriptor, uint64_t file_offset, const uint8_t *bytes, size_t size)
{
	uint8_t found[16 << 10];
	for (size_t done = 0; done < size; done += sizeof(found)) {
		size_t part = CONV_MIN(size - done, sizeof(found));
		if (pread(descriptor, found, part, (off_t)(file_offset + done)) != (ssize_t)part ||
		    memcmp(found, bytes + done, part) != 0)
			return false;
	}
	return true;
}

static bool holds_code(int descriptor, const struct conv_image *image, int64_t distance)
{
	conv_vector_for_each(segment, conv_image_code_segments(image)) {
		conv_vector_for_each(section, conv_image_code_sections(image)) {
			uint64_t into = section->link_addr - segment->link_addr;
			if (into < segment->size &&
			    !file_holds(descriptor,
					segment->file_offset + into - (uint64_t)distance,
					section->bytes, section->size))
				return false;
		}
	}
	return true;
}

static enum comparison compare_with_disk(const struct conv_image *image, const char *path,
					 int64_t distance)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NOT_ON_DISK;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return NOT_ON_DISK;
	bool is_equal = holds_code(descriptor, image, distance);
	close(descriptor);
	return is_equal ? EQUAL : DIFFERENT;
}

/* True if the branches fit at just one distance. Most are ruled out by the hottest branch. */
static bool search(const struct conv_image *image, const struct conv_witnesses *branches,
		   size_t confirmations, int64_t *ret)
{
	const struct conv_table_entry *hottest = branches->entries;
	if (branches->count < confirmations)
		return false;
	size_t places = 0;
	conv_vector_for_each(segment, conv_image_code_segments(image)) {
		uint64_t source = conv_pair_first(hottest->key);
		uint64_t length = conv_pair_second(hottest->key) - source;
		for (uint64_t into = (source - segment->file_offset) % PAGE_SIZE_MIN;
		     into < segment->size; into += PAGE_SIZE_MIN) {
			uint64_t link_addr = segment->link_addr + into;
			if (!conv_insn_can_reach(conv_insn_at(image, link_addr), link_addr,
						 link_addr + length))
				continue;
			int64_t distance = (int64_t)(segment->file_offset + into - source);
			struct conv_fit fit = conv_fit_branches(image, branches, distance);
			if (conv_fit_holds(fit) && fit.confirmed >= confirmations && places++ == 0)
				*ret = distance;
		}
	}
	return places == 1;
}

/* By the branches from an extent, or if there are none by its hits. */
static struct conv_error *judge(const struct conv_image *image, const struct conv_counts *counts,
				struct conv_extent extent, int64_t distance, struct conv_fit *ret)
{
	struct conv_witnesses witnesses;
	conv_witnesses_choose(&witnesses, &counts->branches, false, extent);
	*ret = conv_fit_branches(image, &witnesses, distance);
	if (witnesses.count > 0)
		return NULL;
	conv_witnesses_choose(&witnesses, &counts->hits, true, extent);
	return witnesses.count > 0 ? conv_fit_hits(image, &witnesses, distance, ret) : NULL;
}

/* Where nothing fits, the likeliest distance stays, and making the profile reports the misfit. */
static int64_t place_file(const struct conv_image *image, const struct conv_module_counts *module)
{
	int64_t distance;
	bool is_expected = conv_distance_by_mapping(image, &module->identity.code, &distance);
	if (is_expected && distance == 0)
		return 0;
	struct conv_witnesses branches;
	conv_witnesses_choose(&branches, &module->counts.branches, false, everywhere);
	if (conv_fit_holds(conv_fit_branches(image, &branches, distance)))
		return distance;
	if (conv_fit_holds(conv_fit_branches(image, &branches, 0)))
		return 0;
	int64_t found = 0;
	return search(image, &branches, CONFIRMATIONS_WHERE_EXPECTED, &found) ? found : distance;
}

static struct conv_error *judge_moved_code(const struct conv_image *image,
					   const struct conv_module_counts *module,
					   struct conv_placement *placement)
{
	struct conv_extent moved = module->identity.code.moved;
	struct conv_fit fit;
	CONV_TRY(judge(image, &module->counts, moved, placement->shift.distance, &fit));
	/* After a library is unloaded, none of it runs, and its place is given out by the page. */
	bool rest_ran = module->samples_only_moved.by_address < module->samples.by_address ||
			module->samples_only_moved.by_branches < module->samples.by_branches;
	bool is_likely =
		fit.confirmed > 0 || rest_ran || (moved.end - moved.start) % HUGE_PAGE_SIZE == 0;
	if (conv_fit_holds(fit) && is_likely)
		return NULL;
	placement->shift.foreign = moved;
	if (!rest_ran)
		placement->proof = CONV_PROOF_NONE;
	return NULL;
}

static struct conv_error *place_hidden(const struct conv_image *image,
				       const struct conv_module_counts *module, bool is_named,
				       struct conv_placement *placement)
{
	const char *path = module->identity.path;
	int64_t *distance = &placement->shift.distance;
	struct conv_fit fit = { 0 };
	if (conv_distance_by_mapping(image, &module->identity.code, distance)) {
		enum comparison comparison = compare_with_disk(image, path, *distance);
		if (comparison == EQUAL)
			placement->proof = CONV_PROOF_BYTES;
		if (comparison == EQUAL || (comparison == DIFFERENT && !is_named))
			return NULL;
		CONV_TRY(judge(image, &module->counts, everywhere, *distance, &fit));
		/* One address in four starts an instruction by chance. */
		size_t needed = module->counts.branches.count == 0 ? CONFIRMATIONS_AFTER_SEARCH
				: is_container(path)		   ? CONFIRMATIONS_WHERE_EXPECTED
								   : CONFIRMATIONS_IN_ANY_FILE;
		if (conv_fit_holds(fit) && (is_named || fit.confirmed >= needed)) {
			placement->proof = fit.confirmed > 0 ? CONV_PROOF_SAMPLES : CONV_PROOF_NAME;
			return NULL;
		}
	}
	struct conv_witnesses branches;
	conv_witnesses_choose(&branches, &module->counts.branches, false, everywhere);
	if (is_container(path) && search(image, &branches, CONFIRMATIONS_AFTER_SEARCH, distance))
		placement->proof = CONV_PROOF_SAMPLES;
	return NULL;
}

struct conv_error *conv_place_module(const struct conv_image *image,
				     const struct conv_module_counts *module, bool is_named,
				     struct conv_placement *ret)
{
	const struct conv_module_identity *identity = &module->identity;
	*ret = (struct conv_placement){ 0 };
	if (!is_named ||
	    (conv_path_is_archive(identity->path) && conv_may_hide_binary(image, identity)))
		return place_hidden(image, module, is_named, ret);
	ret->proof = CONV_PROOF_NAME;
	if (conv_image_kind(image) != CONV_IMAGE_PROGRAM ||
	    module->counts.offset_kind != CONV_OFFSETS_IN_FILE)
		return NULL;
	ret->shift.distance = place_file(image, module);
	return conv_extent_is_empty(identity->code.moved) ? NULL
							  : judge_moved_code(image, module, ret);
}
