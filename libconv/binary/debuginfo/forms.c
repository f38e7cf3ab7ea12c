#include "binary/debuginfo/forms.h"

struct conv_cursor conv_take_contribution(struct conv_cursor *section, uint8_t *offset_size)
{
	uint64_t length = conv_cursor_u32(section);
	*offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	if (*offset_size == 8)
		length = conv_cursor_u64(section);
	else if (length >= DWARF3_LENGTH_MIN_ESCAPE_CODE)
		length = UINT64_MAX; /* reserved */
	return conv_cursor_split(section, length);
}

/* 0 for the forms that are not listed. */
static const uint8_t plain_sizes[] = {
	[DW_FORM_data1] = 1,  [DW_FORM_data2] = 2,    [DW_FORM_data4] = 4,
	[DW_FORM_data8] = 8,  [DW_FORM_data16] = 16,  [DW_FORM_flag] = 1,
	[DW_FORM_ref1] = 1,   [DW_FORM_ref2] = 2,     [DW_FORM_ref4] = 4,
	[DW_FORM_ref8] = 8,   [DW_FORM_ref_sup4] = 4, [DW_FORM_ref_sup8] = 8,
	[DW_FORM_strx1] = 1,  [DW_FORM_strx2] = 2,    [DW_FORM_strx3] = 3,
	[DW_FORM_strx4] = 4,  [DW_FORM_addrx1] = 1,   [DW_FORM_addrx2] = 2,
	[DW_FORM_addrx3] = 3, [DW_FORM_addrx4] = 4,   [DW_FORM_ref_sig8] = 8,
};

bool conv_form_size(uint64_t form, struct conv_unit_encoding encoding, size_t *ret)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		*ret = 0;
		return true;
	case DW_FORM_addr:
		*ret = encoding.address_size;
		return true;
	case DW_FORM_ref_addr:
		*ret = encoding.version == 2 ? encoding.address_size : encoding.offset_size;
		return true;
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		*ret = encoding.offset_size;
		return true;
	default:
		*ret = form < CONV_ARRAY_COUNT(plain_sizes) ? plain_sizes[form] : 0;
		return *ret > 0;
	}
}
