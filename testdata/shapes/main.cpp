#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "shapes.hpp"

namespace
{

using shapes::Shape;
using Drawing = std::array<std::unique_ptr<Shape>, 14>;

volatile unsigned seed = 5;

struct Sizes {
	Sizes() noexcept
	{
		for (unsigned &size : values) {
			seed = (shapes::power<unsigned>(seed, 3) + 7) % 101;
			size = seed + 1;
		}
	}
	std::array<unsigned, 14> values{};
};

// Their initialisers become __cxx_global_var_init and __tls_init, which profiles leave out.
const Sizes sizes;
thread_local const Sizes spare_sizes;

__attribute__((noinline)) unsigned total(const Drawing &drawing,
					 const std::function<unsigned(const Shape &)> &measure)
{
	return std::accumulate(
		drawing.begin(), drawing.end(), 0U,
		[&](unsigned sum, const auto &shape) { return sum + measure(*shape); });
}

std::unique_ptr<Shape> make_or_replace(unsigned size)
{
	try {
		return shapes::make_shape(size);
	} catch (const shapes::BadSize &bad) {
		return shapes::make_shape(spare_sizes.values[bad.size]);
	}
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): the replacement's size is never 0
{
	Drawing drawing;
	std::transform(sizes.values.begin(), sizes.values.end(), drawing.begin(), make_or_replace);
	drawing[0] = make_or_replace(0);

	std::sort(drawing.begin(), drawing.end(),
		  [](const auto &left, const auto &right) { return left->area() < right->area(); });
	unsigned area = total(drawing, [](const Shape &shape) { return shape.area(); });
	unsigned corners = total(drawing, &Shape::corners);
	return area > corners ? 0 : 1;
}
