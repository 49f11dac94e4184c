# The unit tests: one cmocka program for each NAME_test.c.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(LIBUNWIND REQUIRED IMPORTED_TARGET libunwind)

# Code to unwind, built in several ways. It leaves out wick_settings, so no sanitizer changes its frames.
function(add_specimen name)
	add_library(specimen_${name} MODULE support/specimen.c)
	set_target_properties(specimen_${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
	target_compile_options(specimen_${name} PRIVATE -O2 -g -fomit-frame-pointer ${ARGN})
	target_link_options(specimen_${name} PRIVATE -Wl,--build-id,-z,lazy)
	add_dependencies(test_support specimen_${name})
endfunction()

# What the fuzz targets use too.
add_library(test_support STATIC support/bytes.c support/elf_image.c support/recording.c support/scratch.c)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SPECIMEN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
	FIXTURE_FOLDER="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(test_support PUBLIC wick_core)

add_specimen(plain)
add_specimen(frame_pointers -fno-omit-frame-pointer)
add_specimen(debug_frame -fno-asynchronous-unwind-tables -fno-unwind-tables)
add_specimen(bare_plt)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	target_link_options(specimen_bare_plt PRIVATE -Wl,--no-ld-generated-unwind-info)
endif()

# The stand-in kernels. A test gets only those that it uses.
file(GLOB fakes CONFIGURE_DEPENDS support/fake_*.c)
add_library(test_fakes STATIC ${fakes})
target_link_libraries(test_fakes PUBLIC test_support PkgConfig::CMOCKA)

file(GLOB tests CONFIGURE_DEPENDS *_test.c)
foreach(source ${tests})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE test_fakes)
endforeach()
target_sources(unwind_rules_test PRIVATE support/unwind_rig.c)
target_sources(unwind_stepped_test PRIVATE support/unwind_rig.c support/stepper.c)
target_link_libraries(unwind_stepped_test PRIVATE PkgConfig::LIBUNWIND ${CMAKE_DL_LIBS})
foreach(name reader writer self)
	target_link_libraries(library_${name}_test PRIVATE wick_library_objects)
endforeach()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	target_link_libraries(packet_test PRIVATE ipt)
else()
	set_property(TARGET packet_test PROPERTY SOURCES support/without_libipt.c)
endif()
