#include "common.h"

void run(long duration_ms);

void run(long duration_ms)
{
	work_for(duration_ms);
}
