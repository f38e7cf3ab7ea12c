/* Two functions that a linker may fold into one. */
static volatile unsigned result;

__attribute__((noinline)) unsigned first_twin(unsigned value)
{
	for (unsigned i = 0; i < value % 7; i++)
		value = value * 3 + 1;
	return value;
}

__attribute__((noinline)) unsigned second_twin(unsigned value)
{
	for (unsigned i = 0; i < value % 7; i++)
		value = value * 3 + 1;
	return value;
}

int main(void)
{
	for (unsigned i = 0; i < 30; i++) {
		result = first_twin(i);
		result = second_twin(i * i);
	}
	return 0;
}
