/*
 * Decodes a bare trace with libipt. "list" prints the address of each instruction; "count" uses the faster
 * block decoder and prints their number. Both print a line for each error, and go on at the next PSB.
 *
 * usage: ipt list|count MODEL TRACE [PATH OFFSET SIZE ADDRESS]...
 */
#include <err.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 0);
}

static struct pt_config configure(const char *model, const char *path)
{
	struct stat file;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &file))
		err(1, "cannot open %s", path);
	struct pt_config config;
	pt_config_init(&config);
	config.begin = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (config.begin == MAP_FAILED)
		err(1, "cannot map %s", path);
	config.end = config.begin + file.st_size;
	config.cpu = (struct pt_cpu){ .vendor = pcv_intel, .family = 6, .model = number(model) };
	pt_cpu_errata(&config.errata, &config.cpu); /* a model that it does not know has none */
	return config;
}

/* Only sections from a cache stay mapped and keep their decoded blocks, which is how libipt is fastest. */
static struct pt_image *load_image(char **words)
{
	struct pt_image *image = pt_image_alloc(NULL);
	struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);
	if (!image || !cache || pt_iscache_set_limit(cache, UINT64_MAX) < 0)
		errx(1, "out of memory");
	for (; *words; words += 4) {
		int id = pt_iscache_add_file(cache, words[0], number(words[1]), number(words[2]),
					     number(words[3]));
		if (id < 0 || pt_image_add_cached(image, cache, id, NULL) < 0)
			errx(1, "cannot load %s", words[0]);
	}
	return image;
}

static void report(int status)
{
	if (status != -pte_eos)
		printf("error: %s\n", pt_errstr(pt_errcode(status)));
}

static void list(const struct pt_config *config, struct pt_image *image)
{
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(config);
	if (!decoder || pt_insn_set_image(decoder, image) < 0)
		errx(1, "cannot make a decoder");
	for (int status; (status = pt_insn_sync_forward(decoder)) != -pte_eos; report(status)) {
		while (status >= 0) {
			struct pt_event event;
			struct pt_insn instruction = { 0 };
			if (status & pts_event_pending)
				status = pt_insn_event(decoder, &event, sizeof(event));
			else
				status = pt_insn_next(decoder, &instruction, sizeof(instruction));
			if (instruction.iclass != ptic_error)
				printf("%" PRIx64 "\n", instruction.ip);
		}
	}
	pt_insn_free_decoder(decoder);
}

static void count(const struct pt_config *config, struct pt_image *image)
{
	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(config);
	if (!decoder || pt_blk_set_image(decoder, image) < 0)
		errx(1, "cannot make a decoder");
	uint64_t total = 0;
	for (int status; (status = pt_blk_sync_forward(decoder)) != -pte_eos; report(status)) {
		while (status >= 0) {
			struct pt_event event;
			struct pt_block block = { 0 };
			if (status & pts_event_pending)
				status = pt_blk_event(decoder, &event, sizeof(event));
			else
				status = pt_blk_next(decoder, &block, sizeof(block));
			total += block.ninsn;
		}
	}
	printf("%" PRIu64 "\n", total);
	pt_blk_free_decoder(decoder);
}

int main(int argc, char **argv)
{
	if (argc < 4 || argc % 4)
		errx(2, "usage: ipt list|count MODEL TRACE [PATH OFFSET SIZE ADDRESS]...");
	struct pt_config config = configure(argv[2], argv[3]);
	(strcmp(argv[1], "list") == 0 ? list : count)(&config, load_image(argv + 4));
	return 0;
}
