/* Usage: duktape SCRIPT SEED ROUNDS. Prints what the script's main(seed, rounds) returns. */
#include <duktape.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	static char script[1 << 16];
	FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
	if (!file)
		return 2;
	size_t length = fread(script, 1, sizeof(script), file);
	fclose(file);

	duk_context *context = duk_create_heap_default();
	if (!context)
		return 1;
	duk_eval_lstring_noresult(context, script, length);
	duk_get_global_string(context, "main");
	duk_push_string(context, argv[2]);
	duk_push_string(context, argv[3]);
	duk_call(context, 2);
	puts(duk_to_string(context, -1));
	duk_destroy_heap(context);
	return 0;
}
