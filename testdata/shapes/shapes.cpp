#include "shapes.hpp"

namespace shapes
{
namespace
{

class Circle : public Shape
{
      public:
	explicit Circle(unsigned size) : radius(size)
	{
	}
	unsigned area() const override
	{
		return static_cast<unsigned>(3.14 * power<double>(radius, 2));
	}

      private:
	unsigned radius;
};

template <unsigned Corners> class Polygon : public Shape
{
      public:
	explicit Polygon(unsigned size) : side(size)
	{
	}
	unsigned area() const override
	{
		return power(side, 2) * Corners / 4;
	}
	unsigned corners() const override
	{
		return Corners;
	}

      private:
	unsigned side;
};

} // namespace

std::unique_ptr<Shape> make_shape(unsigned size)
{
	if (size == 0)
		throw BadSize{ size };
	if (size % 4 == 0)
		return std::make_unique<Circle>(size);
	if (size % 4 == 1)
		return std::make_unique<Polygon<3>>(size);
	return std::make_unique<Polygon<4>>(size);
}

} // namespace shapes
