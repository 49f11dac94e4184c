# The fuzz targets: one program for each NAME_fuzz.c. main.c says how to run them.
#
# For guidance by coverage, configure with CC=clang, -DWICK_LIBFUZZER=ON and
# -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link, and take the corpus from an ordinary build's --write-seeds.
option(WICK_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

if(WICK_LIBFUZZER)
	add_library(fuzz_driver INTERFACE)
	target_link_options(fuzz_driver INTERFACE -fsanitize=fuzzer)
else()
	add_library(fuzz_driver STATIC main.c mutate.c)
	target_link_libraries(fuzz_driver PRIVATE test_support)
endif()

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${targets})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE fuzz_driver test_support)
endforeach()
target_sources(recording_fuzz PRIVATE recording_seeds.c inquirer.c)
target_include_directories(recording_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_sources(options_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/options.c
	${PROJECT_SOURCE_DIR}/src/cli/option_values.c ${PROJECT_SOURCE_DIR}/src/cli/perf_flags.c)
target_sources(events_fuzz PRIVATE ../unit/support/fake_sysfs.c)
