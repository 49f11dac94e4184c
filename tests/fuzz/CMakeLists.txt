# The fuzz targets: one program for each NAME_fuzz.c. tools/fuzz runs them under libFuzzer, and main.c without.
if(WICK_LIBFUZZER)
	add_library(fuzz_driver OBJECT libfuzzer.c)
	target_link_options(fuzz_driver INTERFACE -fsanitize=fuzzer)
else()
	add_library(fuzz_driver STATIC main.c mutate.c)
endif()
target_link_libraries(fuzz_driver PRIVATE test_support)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${targets})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE fuzz_driver test_support)
	add_dependencies(fuzzers ${name})
endforeach()
target_sources(recording_fuzz PRIVATE recording_seeds.c inquirer.c)
target_include_directories(recording_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_sources(options_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/options.c
	${PROJECT_SOURCE_DIR}/src/cli/option_values.c ${PROJECT_SOURCE_DIR}/src/cli/perf_flags.c)
target_sources(trace_fuzz PRIVATE trace_seeds.c)
target_sources(cfi_fuzz PRIVATE ../unit/support/unwind_rig.c)
target_link_libraries(cfi_fuzz PRIVATE cmocka)
target_sources(events_fuzz PRIVATE ../unit/support/fake_sysfs.c)

# .ci/run makes sure that the thread sanitizer notices this one.
add_executable(planted_race EXCLUDE_FROM_ALL planted_race.c)
target_link_libraries(planted_race PRIVATE wick_core)
