# Built as most software ships: optimised, and without frame pointers.
add_executable(access_log access_log.c)
target_compile_options(access_log PRIVATE -O2 -g -fomit-frame-pointer -Wall -Wextra
	$<$<BOOL:${WICK_WERROR}>:-Werror>)

foreach(name count_group limit_samples)
	add_executable(${name} libperf/${name}.c)
	target_compile_options(${name} PRIVATE -Wall -Wextra $<$<BOOL:${WICK_WERROR}>:-Werror>)
	target_link_options(${name} PRIVATE ${sanitize})
	target_link_libraries(${name} PRIVATE wick_libperf)
endforeach()

# libperfwick's. The tests build these and the one in C++ again, against an installed copy.
foreach(name print_stacks count_self sample_self write_allocations)
	add_executable(${name} ${name}.c)
	target_link_libraries(${name} PRIVATE wick_library wick_settings)
endforeach()
