#include "pricing.hpp"

namespace
{

struct Regular : Rule {
	int price(Order order) const override
	{
		return order.cents * order.quantity;
	}
};

struct ThreeForTwo : Rule {
	int price(Order order) const override
	{
		return order.cents * (order.quantity - order.quantity / 3);
	}
};

} // namespace

const Rule &rule_for_day(long day)
{
	static const Regular regular;
	static const ThreeForTwo sale;
	if (day % 30 == 0)
		return sale;
	return regular;
}

// A profile tells the compiler which rule is the usual one, so that it can be inlined here.
long total(const Rule &rule, const Order *orders, size_t count)
{
	long sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += rule.price(orders[i]);
	return sum;
}
