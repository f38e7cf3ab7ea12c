/* A shared object for `family plugins`. */
#include "work.h"

void plugin_run(unsigned amount);

void plugin_run(unsigned amount)
{
	work(amount);
}
