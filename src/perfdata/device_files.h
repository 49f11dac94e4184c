/*
 * The sections in which simpleperf lists the files that ran on the device, each with the symbols that
 * were hit. Cursors in these structs point into the section.
 */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"

enum device_file_kind {
	DEVICE_KERNEL,
	DEVICE_KERNEL_MODULE,
	DEVICE_ELF,
	DEVICE_DEX,
	DEVICE_SYMBOL_MAP,
};

#define NO_FILE_OFFSET UINT64_MAX

struct device_file {
	struct cursor path;
	uint32_t kind; /* an enum device_file_kind */
	/* The lowest address of code as it was linked, and where that is in the file or the loaded module. */
	uint64_t first_address, first_offset;
	struct cursor symbols; /* those not yet read */
	bool is_protobuf;
};

struct device_symbol {
	uint64_t address, size;
	struct cursor name;
};

/* Each returns false at the end. At damage it does too, and the cursor that it has read from has failed. */
bool device_file_next(struct cursor *section, unsigned feature, struct device_file *file);
bool device_symbol_next(struct device_file *file, struct device_symbol *symbol);

/* Appends a symbol, and a file with such symbols, as FEATURE_DEVICE_FILES has them. */
void device_symbol_put(struct text *out, const struct device_symbol *symbol);
void device_file_put(struct text *out, struct device_file file);
