cmake_minimum_required(VERSION 3.25)
project(perfwick VERSION 0.1.0 LANGUAGES C)

option(WICK_WERROR "Treat warnings as errors" OFF)
option(WICK_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(WICK_SANITIZE_THREADS "Build with the thread sanitizer" OFF)
option(WICK_LIBFUZZER "Like WICK_SANITIZE, and link the fuzz targets with clang's libFuzzer" OFF)
option(WICK_TESTS "Build the tests" OFF)
option(WICK_LTO "Optimise at link time, where the toolchain can" ON)
if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

add_library(wick_settings INTERFACE)
target_include_directories(wick_settings INTERFACE src)
target_compile_definitions(wick_settings INTERFACE _GNU_SOURCE WICK_VERSION="${PROJECT_VERSION}")
target_compile_options(wick_settings INTERFACE
	-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes
	-Wmissing-prototypes -Wimplicit-fallthrough -Wno-missing-field-initializers
	-ffile-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${WICK_WERROR}>:-Werror>)
if(WICK_SANITIZE OR WICK_LIBFUZZER)
	set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
elseif(WICK_SANITIZE_THREADS)
	set(sanitize -fsanitize=thread)
	# gcc warns that the sanitizer cannot follow fences. Ours order reads against the kernel, which it never sees.
	target_compile_options(wick_settings INTERFACE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
if(sanitize)
	set(WICK_LTO OFF)
endif()
target_compile_options(wick_settings INTERFACE ${sanitize})
target_link_options(wick_settings INTERFACE ${sanitize})
if(WICK_LIBFUZZER)
	target_compile_options(wick_settings INTERFACE -fsanitize=fuzzer-no-link
		-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unchecked.txt)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libelf liblzma libzstd zlib)
find_library(LIBIBERTY iberty REQUIRED)
find_package(BZip2 REQUIRED)
# Only their headers: these libraries are loaded when they are needed.
find_path(DEBUGINFOD_HEADERS elfutils/debuginfod.h REQUIRED)
find_path(PFM_HEADERS perfmon/pfmlib.h REQUIRED)
find_path(ZYDIS_HEADERS Zydis/Zydis.h REQUIRED)
find_path(CAPSTONE_HEADERS capstone/capstone.h REQUIRED)
find_path(CURL_HEADERS curl/curl.h REQUIRED)
find_path(DEFLATE_HEADERS libdeflate.h REQUIRED)
find_path(CURSES_HEADERS curses.h PATH_SUFFIXES ncursesw REQUIRED)

file(GLOB page_files CONFIGURE_DEPENDS src/flame/page/*)
add_custom_command(OUTPUT page_files.c
	COMMAND ${CMAKE_COMMAND} "-DINPUTS=${page_files}" -DOUTPUT=page_files.c
		-P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
	DEPENDS ${page_files} cmake/embed.cmake VERBATIM)

# Everything below the command line and the public libraries.
file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|libperf|libperfwick)/[^/]*$")
add_library(wick_core STATIC ${core_sources} page_files.c)
set_target_properties(wick_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(wick_core PUBLIC wick_settings PkgConfig::LIBRARIES ${LIBIBERTY} BZip2::BZip2
	Threads::Threads m ${CMAKE_DL_LIBS})
target_include_directories(wick_core SYSTEM PRIVATE ${DEBUGINFOD_HEADERS} ${PFM_HEADERS} ${ZYDIS_HEADERS}
	${CAPSTONE_HEADERS} ${CURL_HEADERS} ${DEFLATE_HEADERS})

file(GLOB dlfilter_sources CONFIGURE_DEPENDS src/dlfilter/*.c)
set_source_files_properties(${dlfilter_sources} src/cli/plugins.c PROPERTIES
	INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(wick_cli OBJECT ${cli_sources})
target_link_libraries(wick_cli PUBLIC wick_core)
target_include_directories(wick_cli SYSTEM PRIVATE ${CURSES_HEADERS})

add_executable(perfwick src/cli/main.c)
target_link_libraries(perfwick PRIVATE wick_cli)
install(TARGETS perfwick)
install(FILES LICENSE NOTICE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

# The program finds its plug-ins from where it lies, so that an installed tree can be moved.
set(plugin_folder ${CMAKE_INSTALL_LIBEXECDIR}/perfwick/dlfilters)
cmake_path(ABSOLUTE_PATH plugin_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE way_to_plugins)
cmake_path(RELATIVE_PATH way_to_plugins BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(src/cli/plugins.c PROPERTIES
	COMPILE_DEFINITIONS WICK_WAY_TO_PLUGINS="${way_to_plugins}")
add_subdirectory(plugins)

if(WICK_LTO)
	include(cmake/lto.cmake)
	optimise_at_link_time(wick_core wick_cli perfwick)
endif()

include(cmake/manual.cmake)
include(cmake/service.cmake)

# All that is installed, but for the manual.
add_custom_target(products DEPENDS perfwick)
include(cmake/libraries.cmake)

# Its name and its folder of headers keep it apart from a real libperf.
add_public_library(wick_libperf perfwick-libperf src/libperf)
install(DIRECTORY include/perf DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/perfwick-libperf
	COMPONENT perfwick-libperf)

add_public_library(wick_library perfwick src/libperfwick)
# src/libperfwick/thread_start.c says why.
target_link_options(wick_library_objects INTERFACE LINKER:--wrap=pthread_create)
install(DIRECTORY include/perfwick TYPE INCLUDE COMPONENT perfwick)

add_subdirectory(examples)

if(WICK_TESTS)
	add_subdirectory(tests/unit)
	add_subdirectory(tests/fuzz)
	add_subdirectory(tests/libperf)
endif()
