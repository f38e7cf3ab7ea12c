// Prices orders by a rule that is chosen at run time.
#ifndef PRICING_HPP
#define PRICING_HPP

#include <stddef.h>

struct Order {
	int cents;
	int quantity;
};

struct Rule {
	virtual ~Rule() = default;
	virtual int price(Order order) const = 0;
};

const Rule &rule_for_day(long day);

long total(const Rule &rule, const Order *orders, size_t count);

#endif
