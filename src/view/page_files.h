/* The files of the page folder, which the build turns into strings. */
#pragma once

extern const char page_html[], page_css[], page_js[];
