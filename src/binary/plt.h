/* The sections that hold a binary's stubs for calls to other binaries and to indirect functions. */
#pragma once

enum {
	PLT_LAZY_SECTION, /* the only one that starts with code that calls the dynamic linker */
	PLT_SECTIONS = 4
};

extern const char *const plt_section_names[PLT_SECTIONS];
