// Virtual calls, templates and a lambda, for the names that each C++ ABI gives them.
#include "portable.h"

namespace filters
{

struct Filter {
	virtual unsigned apply(unsigned value) const
	{
		return value + 1;
	}
};

template <unsigned Bits> struct Rotation : Filter {
	unsigned apply(unsigned value) const override
	{
		return mix(rotate(value, Bits), value);
	}
};

template <typename Step> NOINLINE unsigned fold(const unsigned *values, size_t count, Step step)
{
	unsigned state = 0;
	for (size_t i = 0; i < count; i++)
		state += step(values[i]);
	return state;
}

} // namespace filters

unsigned portable_extra(const unsigned *values, size_t count)
{
	const filters::Filter plain;
	const filters::Rotation<3> slight;
	const filters::Rotation<17> strong;
	const filters::Filter *const choices[] = { &plain, &slight, &strong };
	return filters::fold(values, count,
			     [&](unsigned value) { return choices[value % 3]->apply(value); });
}
