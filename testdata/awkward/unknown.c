/* With -DUNKNOWN, three bytes are no instruction. A sweep that skips one finds a false return. */
#ifdef UNKNOWN
#define THREE_BYTES ".byte 0x06, 0xc3, 0xe8"
#else
#define THREE_BYTES "nopl (%rax)"
#endif

static volatile unsigned result;

int main(void)
{
	result = 1;
	__asm__ volatile(THREE_BYTES);
	result += 2;
	if (result > 5)
		result *= 7;
	return 0;
}
