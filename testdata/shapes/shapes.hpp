// A C++ program with virtual calls, templates, lambdas, static initialisers and an exception.
#ifndef SHAPES_HPP
#define SHAPES_HPP

#include <memory>

namespace shapes
{

class Shape
{
      public:
	virtual ~Shape() = default;
	virtual unsigned area() const = 0;
	virtual unsigned corners() const
	{
		return 0;
	}
};

struct BadSize {
	unsigned size;
};

// Throws BadSize for a size of 0.
std::unique_ptr<Shape> make_shape(unsigned size);

// Instantiated in both files, so the linker discards a copy.
template <typename Number> __attribute__((noinline)) Number power(Number base, unsigned exponent)
{
	Number result = 1;
	for (unsigned i = 0; i < exponent; i++)
		result *= base;
	return result;
}

} // namespace shapes

#endif
