/* Usage: images png|jpeg SEED ROUNDS. Paints, encodes and decodes pictures. */
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

enum {
	SIDE = 256,
	CHANNELS = 3,
	ROW_SIZE = SIDE * CHANNELS,
	PICTURE_SIZE = SIDE * ROW_SIZE,
	JPEG_QUALITY = 88,
	DECODINGS = 3,
};

struct file {
	int size;
	unsigned char bytes[4 * PICTURE_SIZE];
};

static void append(void *context, void *bytes, int size)
{
	struct file *file = context;
	if (size > (int)sizeof(file->bytes) - file->size)
		abort();
	memcpy(file->bytes + file->size, bytes, size);
	file->size += size;
}

/* Gradients in bands, with specks. */
static void paint(unsigned char *picture, uint64_t *state)
{
	unsigned int slope = 1 + random_below(state, 4);
	unsigned int band_height = 4 + random_below(state, 28);
	for (unsigned int y = 0; y < SIDE; y++) {
		for (unsigned int x = 0; x < ROW_SIZE; x++)
			picture[y * ROW_SIZE + x] =
				x / CHANNELS * (x % CHANNELS + slope) / 4 + y / band_height * 9;
	}
	for (unsigned int specks = random_below(state, PICTURE_SIZE / 8); specks > 0; specks--)
		picture[random_below(state, PICTURE_SIZE)] += random_below(state, 8);
}

static unsigned long decode(const struct file *file)
{
	int width, height, channels;
	unsigned char *picture = stbi_load_from_memory(file->bytes, file->size, &width, &height,
						       &channels, CHANNELS);
	if (!picture)
		abort();
	unsigned long sum = 0;
	for (int i = 0; i < PICTURE_SIZE; i += 101)
		sum += picture[i];
	stbi_image_free(picture);
	return sum;
}

int main(int argc, char **argv)
{
	static unsigned char picture[PICTURE_SIZE];
	static struct file file;
	if (argc != 4)
		return 2;
	bool is_png = strcmp(argv[1], "png") == 0;
	uint64_t state = strtoul(argv[2], NULL, 10);
	unsigned long total = 0;
	for (long rounds = strtol(argv[3], NULL, 10); rounds > 0; rounds--) {
		paint(picture, &state);
		file.size = 0;
		if (is_png)
			stbi_write_png_to_func(append, &file, SIDE, SIDE, CHANNELS, picture, 0);
		else
			stbi_write_jpg_to_func(append, &file, SIDE, SIDE, CHANNELS, picture,
					       JPEG_QUALITY);
		for (int i = 0; i < DECODINGS; i++)
			total += file.size + decode(&file);
	}
	printf("%lu\n", total);
	return 0;
}
