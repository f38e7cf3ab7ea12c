// Functions to which g++ gives no linkage name or no declaration line in its debug info.
volatile int sink;

struct Meter {
	virtual int read(int round) const = 0;
};

namespace
{
struct Common : Meter {
	int read(int round) const override
	{
		return round + 3;
	}
};

struct Rare : Meter {
	int read(int round) const override
	{
		return round * 5;
	}
};

struct Guard {
	__attribute__((noinline)) explicit Guard(int round)
	{
		if (round % 4 == 0)
			sink = 41;
	}
};
} // namespace

struct Tally {
	explicit Tally(int round)
	{
		if (round % 20 == 0)
			sink = 81;
	}
};

static const Common common;
static const Rare rare;
const Meter *volatile meters[] = { &common, &rare };

__attribute__((noinline)) int dispatch(int round)
{
	return meters[round % 10 == 0]->read(round) + 1;
}

int main()
{
	auto apart = [](int round) __attribute__((noinline)) {
		if (round % 5 == 0)
			sink = 51;
	};
	auto inlined = [](int round) {
		if (round % 8 == 0)
			sink = 71;
	};
	for (int round = 0; round < 1000; round++) {
		sink = dispatch(round);
		Guard guard(round);
		Tally tally(round);
		apart(round);
		inlined(round);
	}
}
