// Spends its time throwing exceptions, and checks that each is caught and unwound.
#include <ctime>
#include <stdexcept>

namespace
{

long unwound;

struct guard {
	~guard()
	{
		unwound++;
	}
};

[[gnu::noinline]] void fail()
{
	const guard counted;
	throw std::runtime_error("expected");
}

} // namespace

int main()
{
	long thrown = 0;
	long caught = 0;
	for (; thrown % 256 != 0 || std::clock() < CLOCKS_PER_SEC / 10; thrown++) {
		try {
			fail();
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	return caught == thrown && unwound == thrown ? 0 : 1;
}
