# Built as most software ships: optimised, and without frame pointers.
add_executable(access_log access_log.c)
target_compile_options(access_log PRIVATE -O2 -g -fomit-frame-pointer -Wall -Wextra
	$<$<BOOL:${WICK_WERROR}>:-Werror>)
