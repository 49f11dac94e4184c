# tests/e2e builds these against the installed library. This target only tells clang-tidy their flags.
file(GLOB programs CONFIGURE_DEPENDS *.c)
add_library(libperf_programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_link_libraries(libperf_programs PRIVATE wick_settings wick_libperf)

target_link_libraries(libperf_test PRIVATE wick_libperf_objects)
target_link_libraries(aux_output_test PRIVATE wick_libperf_objects)
target_link_libraries(cpu_map_fuzz PRIVATE wick_libperf_objects)
