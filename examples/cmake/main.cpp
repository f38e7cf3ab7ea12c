// Prints the takings of some years of random orders.
#include <stdio.h>
#include <stdlib.h>

#include "pricing.hpp"

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: checkout SEED YEARS\n", stderr);
		return 2;
	}
	srandom(static_cast<unsigned int>(strtoul(argv[1], nullptr, 10)));

	constexpr size_t orders_per_day = 3000;
	static Order orders[orders_per_day];
	long takings = 0;
	for (long years = strtol(argv[2], nullptr, 10); years > 0; years--) {
		for (Order &order : orders)
			order = { static_cast<int>(random() % 5000),
				  static_cast<int>(random() % 9) };
		for (long day = 1; day <= 365; day++)
			takings += total(rule_for_day(day), orders, orders_per_day);
	}
	printf("%ld\n", takings);
	return 0;
}
